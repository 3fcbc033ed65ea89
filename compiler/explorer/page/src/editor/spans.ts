// The source span that the pointer, the cursor or the selection refers to.

import type { SelectionRange } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import type { Span } from "../protocol";
import { findPartitionPoint, findPathToSpan } from "../spans";
import { currentResult } from "../state";

/** Returns the span of the smallest syntax node at `offset`, or of the token if there is no tree. */
function findSpanAt(offset: number | null): Span | null {
  if (offset === null || !currentResult.value) return null;
  const { offsets, phases } = currentResult.value;
  const byteOffset = offsets.toByteOffset(offset);
  const token =
    phases.tokens?.[findPartitionPoint(phases.tokens, ({ span }) => span.start <= byteOffset) - 1];
  if (!token || token.span.end < byteOffset) return null;
  return (phases.ast && findPathToSpan(phases.ast, token.span).slice(1).at(-1)?.span) ?? token.span;
}

/** Returns the UTF-16 offset of the character under the pointer, or null. */
function findOffsetUnderPointer({ clientX: x, clientY: y }: MouseEvent, view: EditorView): number | null {
  const boundary = view.posAtCoords({ x, y });
  if (boundary === null) return null;
  const isUnderPointer = (offset: number): boolean => {
    const box = offset >= 0 && view.coordsForChar(offset);
    return !!box && box.left <= x && x <= box.right && y <= box.bottom + 4;
  };
  return [boundary, boundary - 1].find(isUnderPointer) ?? null;
}

export function findSpanUnderPointer(event: MouseEvent, view: EditorView): Span | null {
  return findSpanAt(findOffsetUnderPointer(event, view));
}

/** Returns the span of the tokens that `selection` overlaps, or of the node at the cursor if it is empty. */
export function findSelectedSpan(selection: SelectionRange): Span | null {
  if (selection.empty || !currentResult.value) return findSpanAt(selection.head);
  const { offsets, phases } = currentResult.value;
  const [start, end] = [offsets.toByteOffset(selection.from), offsets.toByteOffset(selection.to)];
  const tokens = phases.tokens?.filter(({ span }) => span.start < end && start < span.end) ?? [];
  const [first, last] = [tokens[0], tokens.at(-1)];
  return first && last ? { start: first.span.start, end: last.span.end } : null;
}
