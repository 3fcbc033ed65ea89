// A virtualised list whose rows are linked to source spans.

import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import {
  selectSpan,
  hoveredSpan,
  useFocusSubscription,
  useHighlightClasses,
  useMarkPredicate,
} from "../linking";
import { type Item, createSpanMatcher, findPrimaryItems } from "../spans";
import { type Direction, OffscreenMarks } from "./OffscreenMarks";
import { useSize } from "./size";
import { ROW_HEIGHT, useRowScroll } from "./useRowScroll";

const OVERSCAN_ROWS = 6;

/** A row to scroll to, whenever `key` changes. */
export interface ScrollTarget {
  index: number;
  key: unknown;
}

interface Props<Row> {
  label: string;
  rows: Row[];
  /** Sticky rows, which scroll horizontally with the others. */
  headers?: ComponentChildren[];
  target?: ScrollTarget;
  render: (row: Row, index: number) => ComponentChildren;
  getRowClass?: (row: Row) => string | undefined;
}

export function Rows<Row extends Item>({
  label,
  rows,
  headers = [],
  target,
  render,
  getRowClass,
}: Props<Row>): JSX.Element {
  const [container, id] = [useRef<HTMLDivElement>(null), useId()];
  const scroll = useRowScroll(container, rows);
  const top = scroll.scrollTop;
  const [cursor, setCursor] = useState(-1);
  const [getHighlightClasses, isMarked] = [useHighlightClasses(rows), useMarkPredicate(rows)];
  const rowsPerPage = Math.floor(useSize(container).height / ROW_HEIGHT);

  const getViewportHeight = (): number =>
    (container.current?.clientHeight ?? 0) - headers.length * ROW_HEIGHT;
  const isInView = (index: number): boolean => {
    const offset = index * ROW_HEIGHT - (container.current?.scrollTop ?? 0);
    return offset >= 0 && offset + ROW_HEIGHT <= getViewportHeight();
  };
  /** Scrolls row `index` to `fraction` of the viewport's height. */
  const scrollTo = (index: number, fraction: number): void =>
    scroll.scrollTo((index + fraction) * ROW_HEIGHT - getViewportHeight() * fraction);
  useLayoutEffect(() => {
    if (!target) return;
    scrollTo(target.index, 0.25);
    setCursor(target.index);
  }, [target?.key]);
  useFocusSubscription(container, rows, (focus, isRepeat) => {
    if (isRepeat && (target || scroll.isUserScrolled())) return;
    const primaryRows = new Set(findPrimaryItems(rows.filter(createSpanMatcher(rows, focus)), focus));
    const first = rows.findIndex((row) => primaryRows.has(row));
    const last = Math.min(
      rows.findLastIndex((row) => primaryRows.has(row)),
      first + getViewportHeight() / ROW_HEIGHT / 2,
    );
    if (first >= 0 && !(isInView(first) && isInView(last))) scrollTo(first, 0.25);
  });
  const markedIndices = useMemo(
    () => rows.flatMap((row, index) => (isMarked(row) ? [index] : [])),
    [isMarked],
  );
  const bottom = top + (rowsPerPage - headers.length) * ROW_HEIGHT;
  const getDirection = (index: number): Direction | undefined =>
    (index + 1) * ROW_HEIGHT <= top ? "above" : index * ROW_HEIGHT > bottom ? "below" : undefined;

  const onKeyDown = (event: KeyboardEvent): void => {
    const keyDeltas: Partial<Record<string, number>> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: rowsPerPage,
      PageUp: -rowsPerPage,
      End: Infinity,
      Home: -Infinity,
    };
    const delta = keyDeltas[event.key];
    if (delta !== undefined) {
      const from = isInView(cursor) ? cursor : Math.ceil(top / ROW_HEIGHT) - 1;
      const next = Math.max(0, Math.min(rows.length - 1, from + delta));
      setCursor(next);
      if (!isInView(next)) scrollTo(next, delta > 0 ? 1 : 0);
      hoveredSpan.value = rows[next]?.span ?? null;
    } else if (event.key === "Enter") selectSpan(rows[cursor]?.span ?? null, container);
    else return;
    event.preventDefault();
  };

  const first = Math.max(
    0,
    Math.min(Math.floor(top / ROW_HEIGHT), rows.length - rowsPerPage) - OVERSCAN_ROWS,
  );
  const visibleRows = rows.slice(first, first + rowsPerPage + 2 * OVERSCAN_ROWS).map((row, offset) => {
    const index = first + offset;
    return (
      <div
        key={index}
        id={`${id}-${index}`}
        role="option"
        aria-selected={index === cursor}
        class={`row ${getRowClass?.(row) ?? ""}${getHighlightClasses(row)}`}
        style={{ height: `${ROW_HEIGHT}px` }}
        onMouseMove={() => (hoveredSpan.value = row.span)}
        onClick={() => {
          setCursor(index);
          selectSpan(row.span, container);
        }}
      >
        {render(row, index)}
      </div>
    );
  });
  return (
    <div class="viewport">
      <div
        class="rows"
        ref={container}
        role="listbox"
        tabIndex={0}
        aria-label={label}
        aria-activedescendant={cursor < 0 ? undefined : `${id}-${cursor}`}
        onScroll={scroll.onScroll}
        onKeyDown={onKeyDown}
        onMouseLeave={() => (hoveredSpan.value = null)}
        onBlur={() => (hoveredSpan.value = null)}
      >
        {headers.map((header, index) => (
          <div class="row columns" style={{ height: `${ROW_HEIGHT}px`, top: `${index * ROW_HEIGHT}px` }}>
            {header}
          </div>
        ))}
        <div style={{ height: `${rows.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}>
          {visibleRows}
        </div>
      </div>
      <OffscreenMarks directions={markedIndices.map(getDirection)} />
    </div>
  );
}
