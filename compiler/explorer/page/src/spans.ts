// Matches the items of different phases by their source spans.

import type { Span, SyntaxNode } from "./protocol";

function containsSpan(outer: Span, inner: Span): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

export function isSameSpan(first: Span, second: Span): boolean {
  return first.start === second.start && first.end === second.end;
}

/** A token, a node, or a line of code. */
export interface Item {
  span: Span | null;
  text?: string | null;
  /** Present in the first row of a function. It identifies that function in other versions of a listing. */
  section?: string;
}

export interface Focus extends Span {
  /** If set, selects only the MIR instruction with this text, and not its operands' instructions. */
  instruction?: string;
  /** The spans of the children of the syntax node that was selected. */
  operands?: Span[];
}

/** Returns those of `matches` that `focus` generates itself and not through an operand, or else all of them. */
export function findPrimaryItems<Match extends Item>(matches: Match[], { operands = [] }: Focus): Match[] {
  const primary = matches.filter(
    ({ span }) => !operands.some((operand) => span && containsSpan(operand, span)),
  );
  return primary.length > 0 ? primary : matches;
}

/** Returns the most specific predicate for `focus` that at least one of `items` satisfies. */
export function createSpanMatcher(items: readonly Item[], focus: Focus | null): (item: Item) => boolean {
  if (!focus) return () => false;
  const isInside = ({ span }: Item): boolean => span !== null && containsSpan(focus, span);
  const isExact = ({ span }: Item): boolean => span !== null && isSameSpan(focus, span);
  const isInstruction = (item: Item): boolean => isExact(item) && item.text?.trim() === focus.instruction;
  const predicates = focus.instruction ? [isInstruction, isExact, isInside] : [isInside];
  return predicates.find((predicate) => items.some(predicate)) ?? createEnclosingSpanMatcher(items, focus);
}

/** Matches the smallest span that encloses `focus`, for source that produces no item. */
function createEnclosingSpanMatcher(items: readonly Item[], focus: Span): (item: Item) => boolean {
  let nearest: Span | undefined;
  for (const { span } of items) {
    if (span && containsSpan(span, focus) && (!nearest || containsSpan(nearest, span))) nearest = span;
  }
  return ({ span }) => span !== null && nearest !== undefined && isSameSpan(span, nearest);
}

/** Returns the nodes from `root` to the smallest node that contains `span`. */
export function findPathToSpan(root: SyntaxNode, span: Span): SyntaxNode[] {
  const path = [];
  for (
    let node: SyntaxNode | undefined = root;
    node;
    node = node.children.find((child) => containsSpan(child.span, span))
  ) {
    path.push(node);
  }
  return path;
}

/** Returns the number of leading `items` that satisfy `isBefore`, by binary search. */
export function findPartitionPoint<Item>(items: readonly Item[], isBefore: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isBefore(items[middle] as Item)) low = middle + 1;
    else high = middle;
  }
  return low;
}
