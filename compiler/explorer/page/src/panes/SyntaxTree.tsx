// The syntax tree view, with panning, zooming and folding.

import { linkHorizontal } from "d3-shape";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import {
  selectSpan,
  hoveredSpan,
  useFocusSubscription,
  useHighlightClasses,
  useMarkPredicate,
} from "../linking";
import type { SyntaxNode } from "../protocol";
import { findPathToSpan } from "../spans";
import { Canvas, useCamera } from "../widgets/Canvas";
import { type LayoutNode, getPathKeys, layOutTree } from "./treeLayout";

const createCurve = linkHorizontal();

function buildEdgePath({ parent, x, y, height }: LayoutNode): string {
  if (!parent) return "";
  const parentCentreY = parent.y + height / 2;
  const curvePath =
    createCurve({ source: [parent.columnRight, parentCentreY], target: [x, y + height / 2] }) ?? "";
  return `M${parent.x + parent.width},${parentCentreY}H${parent.columnRight}${curvePath}`;
}

export function SyntaxTree({ root }: { root: SyntaxNode }): JSX.Element {
  const camera = useCamera();
  const [folds, setFolds] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [cursor, setCursor] = useState<{ key: string }>();
  const { nodes, bounds } = useMemo(() => layOutTree(root, folds), [root, folds]);
  const edgePaths = useMemo(() => nodes.map(buildEdgePath).join(""), [nodes]);
  const items = useMemo(() => nodes.map(({ node }) => node), [nodes]);
  const [getHighlightClasses, isMarked] = [useHighlightClasses(items), useMarkPredicate(items)];
  const cursorNode = nodes.find(({ key }) => key === cursor?.key);

  const setOpen = (keys: string[], isOpen: boolean): void =>
    setFolds((folds) => new Map([...folds, ...keys.map((key) => [key, isOpen] as const)]));
  const toggleFold = ({ key, isOpen }: LayoutNode): void => {
    setOpen([key], !isOpen);
    setCursor({ key });
  };

  useLayoutEffect(() => camera.fit(bounds), []);
  useLayoutEffect(() => cursorNode && camera.reveal(cursorNode), [cursor]);
  useFocusSubscription(camera, root, (span, isRepeat) => {
    if (isRepeat) return;
    const keys = getPathKeys(findPathToSpan(root, span));
    setCursor({ key: keys.pop() ?? "" });
    setOpen(keys, true);
  });

  const moveCursorTo = (layoutNode: LayoutNode | undefined): void => {
    if (!layoutNode) return;
    setCursor({ key: layoutNode.key });
    hoveredSpan.value = layoutNode.node.span;
  };
  const onKey = (key: string): boolean => {
    const cursorIndex = cursorNode ? nodes.indexOf(cursorNode) : -1;
    const canFold = cursorNode !== undefined && cursorNode.node.children.length > 0;
    if (key === "ArrowDown") moveCursorTo(nodes[cursorIndex + 1]);
    else if (key === "ArrowUp") moveCursorTo(nodes[cursorIndex - 1]);
    else if (key === "ArrowRight" && canFold && !cursorNode.isOpen) toggleFold(cursorNode);
    else if (key === "ArrowRight") moveCursorTo(nodes[cursorIndex + 1]);
    else if (key === "ArrowLeft" && canFold && cursorNode.isOpen) toggleFold(cursorNode);
    else if (key === "ArrowLeft") moveCursorTo(cursorNode?.parent);
    else if (key === "Enter") selectSpan(cursorNode?.node.span ?? null, camera);
    else return false;
    return true;
  };

  const renderNode = (layoutNode: LayoutNode): JSX.Element => {
    const { node, key, text, isOpen, x, y, width, height } = layoutNode;
    return (
      <g
        key={key}
        class={`node${getHighlightClasses(node)}${layoutNode === cursorNode ? " cursor" : ""}`}
        transform={`translate(${x} ${y})`}
        onMouseMove={() => (hoveredSpan.value = node.span)}
        onMouseLeave={() => (hoveredSpan.value = null)}
      >
        <rect width={width} height={height} rx={6} onClick={() => selectSpan(node.span, camera)} />
        <text x={8} y={height / 2}>
          {node.kind}
          {text && <tspan class="detail"> {text}</tspan>}
        </text>
        {node.children.length > 0 && (
          <circle
            class={isOpen ? "fold" : "fold closed"}
            cx={width}
            cy={height / 2}
            r={4.5}
            onClick={() => toggleFold(layoutNode)}
          >
            <title>{isOpen ? "Fold" : "Unfold"}</title>
          </circle>
        )}
      </g>
    );
  };
  return (
    <Canvas
      label="Syntax tree"
      camera={camera}
      bounds={bounds}
      markedBoxes={nodes.filter(({ node }) => isMarked(node))}
      onKey={onKey}
    >
      <path class="edge" d={edgePaths} />
      {nodes.map(renderNode)}
    </Canvas>
  );
}
