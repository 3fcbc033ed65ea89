// Syntax tree layout: the root at the left, and children top to bottom in source order.

import { hierarchy, tree } from "d3-hierarchy";
import type { SyntaxNode } from "../protocol";
import type { Box } from "../widgets/Canvas";
import { CHARACTER_WIDTH, truncateText } from "../widgets/text";

const NODE_HEIGHT = 22;
const ROW_HEIGHT = 27;
const COLUMN_GAP = 30;
/** The maximum number of initially visible nodes, excluding the root's children. */
const MAX_INITIAL_NODES = 120;

export interface LayoutNode extends Box {
  node: SyntaxNode;
  /** The child indices from the root, which are stable under edits to other subtrees. */
  key: string;
  text: string;
  isOpen: boolean;
  /** The right edge of its column, where the curves to its children start. */
  columnRight: number;
  parent?: LayoutNode;
}

/** `folds` holds the user's fold states. Other nodes are unfolded breadth-first, up to `MAX_INITIAL_NODES`. */
export function layOutTree(
  root: SyntaxNode,
  folds: ReadonlyMap<string, boolean>,
): { nodes: LayoutNode[]; bounds: Box } {
  const createLayoutNode = (node: SyntaxNode, key: string, parent?: LayoutNode): LayoutNode => {
    const text = truncateText(node.text ?? "", 22);
    const width = (node.kind.length + (text ? text.length + 1 : 0)) * CHARACTER_WIDTH + 18;
    return { node, key, text, parent, isOpen: false, columnRight: 0, x: 0, y: 0, width, height: NODE_HEIGHT };
  };
  const rootNode = createLayoutNode(root, "");
  const children = new Map<LayoutNode, LayoutNode[]>();
  const queue = [rootNode];
  let remainingNodeCount = MAX_INITIAL_NODES;
  for (const layoutNode of queue) {
    if (layoutNode !== rootNode) remainingNodeCount -= layoutNode.node.children.length;
    layoutNode.isOpen = folds.get(layoutNode.key) ?? remainingNodeCount >= 0;
    if (!layoutNode.isOpen) continue;
    const childNodes = layoutNode.node.children.map((child, index) =>
      createLayoutNode(child, `${layoutNode.key}/${index}`, layoutNode),
    );
    children.set(layoutNode, childNodes);
    for (const child of childNodes) queue.push(child);
  }

  const treeLayout = tree<LayoutNode>()
    .nodeSize([ROW_HEIGHT, 1])
    .separation((first, second) => (first.parent === second.parent ? 1 : 1.2));
  const positionedTree = treeLayout(hierarchy(rootNode, (layoutNode) => children.get(layoutNode)));
  // A column is as wide as its widest node.
  const columnOffsets = [0];
  positionedTree.each(({ data, depth, x }) => {
    Object.assign(data, { x: columnOffsets[depth], y: x });
    columnOffsets[depth + 1] = Math.max(columnOffsets[depth + 1] ?? 0, data.x + data.width + COLUMN_GAP);
  });

  const nodes: LayoutNode[] = [];
  positionedTree.eachBefore(({ data, depth }) =>
    nodes.push(Object.assign(data, { columnRight: (columnOffsets[depth + 1] ?? 0) - COLUMN_GAP })),
  );
  const y = nodes.reduce((min, node) => Math.min(min, node.y), 0);
  const bottom = nodes.reduce((max, node) => Math.max(max, node.y), 0) + NODE_HEIGHT;
  return { nodes, bounds: { x: 0, y, width: (columnOffsets.at(-1) ?? 0) - COLUMN_GAP, height: bottom - y } };
}

/** Returns the key of each node of `path`, which starts at the root. */
export function getPathKeys(path: SyntaxNode[]): string[] {
  let key = "";
  return path.map((node, depth) =>
    depth === 0 ? key : (key += `/${path[depth - 1]?.children.indexOf(node) ?? 0}`),
  );
}
