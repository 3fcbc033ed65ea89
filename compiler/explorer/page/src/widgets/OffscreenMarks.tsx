// Badges at the edges of a viewport that count the marks beyond each edge.

import type { JSX } from "preact";

const ARROWS = { above: "↑", below: "↓", left: "←", right: "→" };

export type Direction = keyof typeof ARROWS;

/** `directions` has an element for each mark, which is undefined if that mark is visible. */
export function OffscreenMarks({ directions }: { directions: (Direction | undefined)[] }): JSX.Element {
  const groups = Map.groupBy(directions, (direction) => direction);
  return (
    <>
      {[...groups].map(
        ([direction, { length }]) =>
          direction && (
            <span class={`offscreen ${direction}`}>
              {ARROWS[direction]} {length} marked
            </span>
          ),
      )}
    </>
  );
}
