// The scroll position of a list of rows, kept relative to a section when the rows change.

import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Item } from "../spans";

export const ROW_HEIGHT = 21;

interface RowScroll {
  scrollTop: number;
  onScroll: () => void;
  scrollTo: (scrollTop: number) => void;
  /** Returns true if the user has scrolled since the last call of `scrollTo`. */
  isUserScrolled: () => boolean;
}

export function useRowScroll(container: RefObject<HTMLElement | null>, rows: Item[]): RowScroll {
  const [scrollTop, setScrollTop] = useState(0);
  /** The section at the top of the viewport, and the distance in pixels from its first row. */
  const anchor = useRef<{ section?: string; offset: number; isUserScrolled: boolean }>({
    offset: 0,
    isUserScrolled: false,
  });
  /** The result of the last programmatic scroll, whose event must not move `anchor`. */
  const expectedScrollTop = useRef(0);
  const latestRows = useRef(rows);
  latestRows.current = rows;

  const applyScrollTop = (top: number): number => {
    if (!container.current) return 0;
    container.current.scrollTop = top;
    setScrollTop((expectedScrollTop.current = container.current.scrollTop));
    return expectedScrollTop.current;
  };
  const saveAnchor = (top: number, isUserScrolled: boolean): void => {
    const rows = latestRows.current;
    const start = rows.findLastIndex(({ section }, index) => section && index * ROW_HEIGHT <= top);
    const offset = top - Math.max(0, start) * ROW_HEIGHT;
    anchor.current = { section: rows[start]?.section, offset, isUserScrolled };
  };
  useLayoutEffect(() => {
    const { section, offset } = anchor.current;
    const start = rows.findIndex((row) => row.section === section);
    const next = rows.findIndex((row, index) => row.section && index > start);
    const sectionHeight = ((next < 0 ? rows.length : next) - start) * ROW_HEIGHT;
    // If the section has become shorter than `offset`, its start is the nearest position that shows it.
    if (start >= 0) applyScrollTop(start * ROW_HEIGHT + (offset < sectionHeight ? offset : 0));
    else applyScrollTop(container.current?.scrollTop ?? 0);
  }, [rows]);

  return {
    scrollTop,
    onScroll() {
      const top = container.current?.scrollTop ?? 0;
      if (top === expectedScrollTop.current) return;
      expectedScrollTop.current = NaN;
      setScrollTop(top);
      saveAnchor(top, true);
    },
    scrollTo: (top) => saveAnchor(applyScrollTop(top), false),
    isUserScrolled: () => anchor.current.isUserScrolled,
  };
}
