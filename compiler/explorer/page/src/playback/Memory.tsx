// The stack and the heap, as boxes and arrows.

import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { selectSpan, hoveredSpan } from "../linking";
import type { StepSnapshot } from "../protocol";
import { Arrowhead } from "../widgets/Arrowhead";
import { useSize } from "../widgets/size";
import { Splitter } from "../widgets/Splitter";
import { type Arrow, routeArrows } from "./arrows";
import { GAP, LINE_HEIGHT, type Line, MemoryLayouter, type PanelLayout } from "./memoryLayout";

interface PanelProps {
  panel: PanelLayout;
  /** The box at the previously displayed step, or undefined if it is new. */
  previous: PanelLayout | undefined;
  isTarget: boolean;
  onHoverLine: (key: string | null) => void;
}

function Panel({ panel, previous, isTarget, onHoverLine }: PanelProps): JSX.Element {
  const { title, lines, span, kind, x, y, width, height } = panel;
  const isChanged = ({ key, name, text, full }: Line): boolean =>
    !previous?.lines.some(
      (old) => old.key === key && old.name === name && old.text === text && old.full === full,
    );
  return (
    <g
      class={`panel ${kind}${previous ? "" : " created"}${isTarget ? " target" : ""}`}
      transform={`translate(${x} ${y})`}
      onMouseMove={() => (hoveredSpan.value = span)}
      onMouseLeave={() => (hoveredSpan.value = null)}
      onClick={() => selectSpan(span)}
    >
      <rect width={width} height={height} rx={6} />
      <text class="title" x={8} y={LINE_HEIGHT / 2 + 1}>
        {title}
      </text>
      {lines.length > 0 && <path class="rule" d={`M0 ${LINE_HEIGHT}H${width}`} />}
      {lines.map((line, index) => (
        <g
          class={isChanged(line) ? "slot changed" : "slot"}
          transform={`translate(0 ${(index + 1.5) * LINE_HEIGHT})`}
          onMouseEnter={() => onHoverLine(line.key)}
          onMouseLeave={() => onHoverLine(null)}
        >
          <rect x={2} y={1 - LINE_HEIGHT / 2} width={width - 4} height={LINE_HEIGHT - 1} rx={4} />
          <text class="comment" x={8}>
            {line.name}
          </text>
          <text x={width - (line.object === null ? 8 : 18)} text-anchor="end">
            {line.text}
          </text>
          {line.object !== null && <circle cx={width - 9} r={3} />}
        </g>
      ))}
    </g>
  );
}

/** Shows the unabbreviated name and value of `line`, if its box does not. */
function FullValue({ line }: { line: Line | undefined }): JSX.Element | null {
  if (!line?.key || (line.full === null && line.key.startsWith(line.name))) return null;
  return (
    <p class="full-value" role="tooltip">
      <span class="comment">{line.key}</span> {line.full ?? line.text}
    </p>
  );
}

/** Returns the boxes of the snapshot that was displayed before, by id. For the first one, returns `panels`. */
function usePreviousPanels(snapshot: StepSnapshot, panels: PanelLayout[]): Map<string, PanelLayout> {
  const displayed = useRef(panels);
  const previous = useMemo(() => new Map(displayed.current.map((panel) => [panel.id, panel])), [snapshot]);
  displayed.current = panels;
  return previous;
}

function Diagram({
  snapshot,
  viewportWidth,
}: {
  snapshot: StepSnapshot;
  viewportWidth: number;
}): JSX.Element {
  const svg = useRef<SVGSVGElement>(null);
  const [layouter] = useState(() => new MemoryLayouter());
  const layout = useMemo(() => layouter.layOut(snapshot, viewportWidth), [snapshot, viewportWidth]);
  const arrows = useMemo(() => routeArrows(layout), [layout]);
  const panels = [...layout.frames, ...layout.objects];
  const previousPanels = usePreviousPanels(snapshot, panels);
  const [hovered, setHovered] = useState<{ id: string; key: string | null }>();
  const isHovered = ({ source, lineKey }: Arrow): boolean =>
    source.id === hovered?.id && lineKey === hovered.key;
  const hoveredArrow = arrows.find(isHovered);
  useLayoutEffect(
    () => svg.current?.querySelector(".innermost")?.scrollIntoView({ block: "nearest" }),
    [snapshot.stack.length],
  );
  return (
    <>
      <h3>
        Stack<span style={{ left: `${layout.columns[1]?.x ?? 0}px` }}>Heap</span>
      </h3>
      <svg
        ref={svg}
        width={Math.max(0, ...panels.map(({ x, width }) => x + width)) + GAP.x}
        height={Math.max(0, ...panels.map(({ y, height }) => y + height)) + GAP.y}
      >
        <Arrowhead />
        {panels.map((panel) => (
          <Panel
            key={panel.id}
            panel={panel}
            previous={previousPanels.get(panel.id)}
            isTarget={panel === hoveredArrow?.target}
            onHoverLine={(key) => setHovered({ id: panel.id, key })}
          />
        ))}
        {arrows.map(({ path }) => (
          <path class="edge arrow" d={path} />
        ))}
        {hoveredArrow && <path class="edge arrow hovered" d={hoveredArrow.path} />}
      </svg>
      <FullValue
        line={panels.find(({ id }) => id === hovered?.id)?.lines.find(({ key }) => key === hovered?.key)}
      />
    </>
  );
}

export function Memory({ snapshot }: { snapshot: StepSnapshot }): JSX.Element {
  const container = useRef<HTMLDivElement>(null);
  const { width } = useSize(container);
  return (
    <>
      <div class="viewport memory">
        <div ref={container} tabIndex={0} role="group" aria-label="Stack and heap">
          {width > 0 && <Diagram snapshot={snapshot} viewportWidth={width} />}
        </div>
      </div>
      <Splitter label="Width of the output" axis="x" target="next" />
    </>
  );
}
