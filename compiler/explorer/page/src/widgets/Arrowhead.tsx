import type { JSX } from "preact";

/** The tip of every path of class `arrow`. */
export function Arrowhead(): JSX.Element {
  return (
    <marker id="arrowhead" viewBox="0 0 8 8" refX={7} refY={4} markerWidth={6} markerHeight={6} orient="auto">
      <path d="M0 0 8 4 0 8z" />
    </marker>
  );
}
