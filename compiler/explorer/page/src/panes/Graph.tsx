// The control-flow graph of one function.

import { Graph as Diagram, layout } from "@dagrejs/dagre";
import { curveBasis, line } from "d3-shape";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import {
  selectSpan,
  hoveredSpan,
  useFocusSubscription,
  useHighlightClasses,
  useMarkPredicate,
} from "../linking";
import type { GraphBlock, FunctionListing, CodeLine, EliminatedFunction } from "../protocol";
import { createSpanMatcher, findPrimaryItems } from "../spans";
import { Arrowhead } from "../widgets/Arrowhead";
import { type Box, Canvas, useCamera } from "../widgets/Canvas";
import { CHARACTER_WIDTH, truncateText } from "../widgets/text";
import { highlightLine } from "./Listing";
import { useFunctionPicker } from "./useFunction";
import type { ViewContext } from "./views";

const LINE_HEIGHT = 17;
const PADDING = 8;
const MAX_LINE_LENGTH = 52;
/** Layout of a larger graph would block the main thread. */
const MAX_BLOCKS = 200;

interface Point {
  x: number;
  y: number;
}

interface GraphLayout {
  boxes: Box[];
  lines: (CodeLine & Box)[];
  edges: { path: string; kind: string }[];
  bounds: Box;
}

const createCurve = line<Point>(
  ({ x }) => x,
  ({ y }) => y,
).curve(curveBasis);

function truncateLine(line: string): string {
  return truncateText(line.trim(), MAX_LINE_LENGTH);
}

function layOutGraph(code: FunctionListing, blocks: GraphBlock[]): GraphLayout {
  const graphOptions = { nodesep: 24, ranksep: 36, width: 0, height: 0 };
  const diagram = new Diagram({ multigraph: true }).setGraph(graphOptions);
  // `layout` sets the coordinates of these nodes and edges.
  const nodes = blocks.map(({ name, first, count }) => {
    const lines = code.lines.slice(first, first + count);
    const maxLength = lines.reduce((max, { text }) => Math.max(max, truncateLine(text).length), 0);
    const node = {
      lines,
      x: 0,
      y: 0,
      width: maxLength * CHARACTER_WIDTH + 2 * PADDING,
      height: count * LINE_HEIGHT + PADDING,
    };
    diagram.setNode(name, node);
    return node;
  });
  const edges = blocks.flatMap(({ name, first, count, successors }) =>
    successors.map((successor, index) => {
      const isBranch = code.lines[first + count - 1]?.text.trim().startsWith("branch");
      const edge = { kind: isBranch ? (index === 0 ? "yes" : "no") : "", points: [] as Point[] };
      diagram.setEdge(name, successor, edge, String(index));
      return edge;
    }),
  );
  layout(diagram);
  const boxes = nodes.map((node) => ({ ...node, x: node.x - node.width / 2, y: node.y - node.height / 2 }));
  return {
    boxes,
    lines: boxes.flatMap(({ lines, x, y, width }) =>
      lines.map((line, index) => ({
        ...line,
        x,
        y: y + PADDING / 2 + index * LINE_HEIGHT,
        width,
        height: LINE_HEIGHT,
      })),
    ),
    edges: edges.map(({ kind, points }) => ({ kind, path: createCurve(points) ?? "" })),
    bounds: { x: 0, y: 0, width: graphOptions.width, height: graphOptions.height },
  };
}

function FunctionGraph({ code, blocks }: { code: FunctionListing; blocks: GraphBlock[] }): JSX.Element {
  const camera = useCamera();
  const [cursor, setCursor] = useState(-1);
  const { boxes, lines, edges, bounds } = useMemo(() => layOutGraph(code, blocks), [code, blocks]);
  const [getHighlightClasses, isMarked] = [useHighlightClasses(lines), useMarkPredicate(lines)];
  const isFitted = useRef(false);
  useLayoutEffect(() => {
    // A new version of the function keeps the camera, unless no block would be visible.
    if (isFitted.current && boxes.some((box) => !camera.getDirection(box))) return;
    isFitted.current = true;
    camera.fit(bounds);
    if (boxes[0]) camera.reveal(boxes[0]);
  }, [boxes]);
  useFocusSubscription(camera, lines, (focus, isRepeat) => {
    const [first] = findPrimaryItems(lines.filter(createSpanMatcher(lines, focus)), focus);
    if (first && !isRepeat) camera.reveal(first);
  });
  const onKey = (key: string): boolean => {
    const next = cursor + (key === "ArrowDown" ? 1 : -1);
    if (key === "Enter") selectSpan(lines[cursor]?.span ?? null, camera);
    else if (key !== "ArrowDown" && key !== "ArrowUp") return false;
    else if (lines[next]) {
      setCursor(next);
      camera.reveal(lines[next]);
      hoveredSpan.value = lines[next].span;
    }
    return true;
  };
  return (
    <Canvas
      label="Control-flow graph"
      camera={camera}
      bounds={bounds}
      markedBoxes={lines.filter(isMarked)}
      onKey={onKey}
    >
      <Arrowhead />
      {edges.map(({ path, kind }) => (
        <path class={`edge arrow ${kind}`} d={path} />
      ))}
      {boxes.map(({ x, y, width, height }) => (
        <rect class="block" x={x} y={y} width={width} height={height} rx={6} />
      ))}
      {lines.map(({ text, span, x, y, width, height }, index) => (
        <g
          class={`line${getHighlightClasses({ text, span })}${index === cursor ? " cursor" : ""}`}
          onMouseMove={() => (hoveredSpan.value = span)}
          onMouseLeave={() => (hoveredSpan.value = null)}
          onClick={() => selectSpan(span, camera)}
        >
          <rect x={x + 1} y={y} width={width - 2} height={height} />
          <text x={x + PADDING} y={y + height / 2}>
            {highlightLine(truncateLine(text)).map(({ text, colour }) =>
              colour ? <tspan class={colour}>{text}</tspan> : text,
            )}
          </text>
        </g>
      ))}
    </Canvas>
  );
}

interface Props {
  functions: FunctionListing[];
  graphs: GraphBlock[][];
  eliminated: EliminatedFunction[];
  context: ViewContext;
}

export function Graph({ functions, graphs, eliminated, context }: Props): JSX.Element {
  const { index, label, picker, placeholder } = useFunctionPicker(functions, eliminated, context);
  const [code, blocks] = [functions[index], graphs[index]];
  return (
    <>
      <div class="toolbar">
        {picker}
        <span class="legend yes">then</span>
        <span class="legend no">else</span>
      </div>
      {!code || !blocks ? (
        placeholder
      ) : blocks.length <= MAX_BLOCKS ? (
        <FunctionGraph key={label} code={code} blocks={blocks} />
      ) : (
        <p class="empty">
          This function has {blocks.length} blocks, and a graph shows up to {MAX_BLOCKS}. The listing has them
          all.
        </p>
      )}
    </>
  );
}
