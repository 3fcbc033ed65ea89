// The optimiser's passes, and the diff of each.

import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { EliminatedFunction, LineChange, PassDiff } from "../protocol";
import { Choices } from "../widgets/Choices";
import { IconButton } from "../widgets/Icon";
import { useSize } from "../widgets/size";
import { ListingRows, buildListingRows } from "./Listing";
import type { ViewContext } from "./views";

function PassSummary({ pass }: { pass: PassDiff }): JSX.Element {
  const lines = useMemo(() => pass.functions.flatMap((code) => code.lines), [pass]);
  const countLines = (change: LineChange): number => lines.filter((line) => line.change === change).length;
  return (
    <>
      <b>{pass.name}</b>{" "}
      {lines.length > 0 ? (
        <span>
          <ins>+{countLines("added")}</ins> <del>−{countLines("removed")}</del>
        </span>
      ) : (
        <span>no change</span>
      )}{" "}
      <small>{pass.description}</small>
    </>
  );
}

interface Props {
  passes: PassDiff[];
  eliminated: EliminatedFunction[];
  context: ViewContext;
}

export function Passes({ passes, eliminated, context: { passName, setOptions } }: Props): JSX.Element {
  const changedIndices = passes.flatMap(({ functions }, index) => (functions.length > 0 ? [index] : []));
  const namedIndex = passes.findIndex(({ name }) => name === passName);
  // The default is the first pass after the front end that changes something.
  const index = namedIndex >= 0 ? namedIndex : (changedIndices[1] ?? 0);
  const pass = passes[index];

  const { rows, hunkStarts } = useMemo(() => {
    const functions = pass?.functions ?? [];
    const isRemoved = ({ name }: EliminatedFunction): boolean =>
      functions.some((code) => code.name === name && code.lines.every(({ change }) => change === "removed"));
    const rows = buildListingRows(functions, eliminated.filter(isRemoved));
    const hunkStarts = rows.flatMap(({ change }, index) =>
      change && !rows[index - 1]?.change ? [index] : [],
    );
    return { rows, hunkStarts };
  }, [pass, eliminated]);
  // A new object for each jump, so that a jump to the same hunk scrolls too.
  const [jump, setJump] = useState({ hunkIndex: 0 });
  const hunkIndex = Math.min(jump.hunkIndex, hunkStarts.length - 1);

  const selectPass = (index: number, hunkIndex = 0): void => {
    setOptions({ passName: passes[index]?.name });
    setJump({ hunkIndex });
  };
  /** Goes to the adjacent hunk, which may be in another pass. Wraps around at the ends of the pipeline. */
  const jumpBy = (delta: 1 | -1): void => {
    if (hunkStarts[hunkIndex + delta] !== undefined) selectPass(index, hunkIndex + delta);
    else if (delta > 0) selectPass(changedIndices.find((other) => other > index) ?? 0);
    else
      selectPass(changedIndices.findLast((other) => other < index) ?? changedIndices.at(-1) ?? 0, Infinity);
  };

  const container = useRef<HTMLDivElement>(null);
  const size = useSize(container);
  useLayoutEffect(() => {
    const label = container.current?.querySelector<HTMLElement>("label:has(:checked)");
    const list = label?.parentElement;
    // Not `scrollIntoView`, which would scroll the page too.
    if (label && list) {
      const minScrollTop = label.offsetTop + label.offsetHeight - list.clientHeight;
      list.scrollTop = Math.min(label.offsetTop, Math.max(list.scrollTop, minScrollTop));
    }
  }, [index, size]);

  const choices = passes.map((pass, value) => ({
    value,
    title: pass.description,
    label: <PassSummary pass={pass} />,
  }));
  return (
    <div class="passes" ref={container}>
      <Choices label="Pass" variant="steps" choices={choices} value={index} onChange={selectPass} />
      <div class="view">
        <div class="toolbar">
          <IconButton icon="up" label="Previous change" onClick={() => jumpBy(-1)} />
          <IconButton icon="down" label="Next change" showsLabel onClick={() => jumpBy(1)} />
          <span class="note" role="status">
            {passName !== undefined && namedIndex < 0
              ? `${passName} does not run at this level`
              : hunkIndex >= 0 && `${hunkIndex + 1} of ${hunkStarts.length} in ${pass?.name ?? ""}`}
          </span>
        </div>
        {rows.length > 0 ? (
          <ListingRows
            label="Changes"
            rows={rows}
            target={{ index: hunkStarts[hunkIndex] ?? 0, key: jump }}
          />
        ) : (
          <p class="empty">This pass changed nothing.</p>
        )}
      </div>
    </div>
  );
}
