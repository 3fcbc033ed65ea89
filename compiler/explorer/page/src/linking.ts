// The source span that all panes highlight.

import { batch, computed, signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext, useLayoutEffect, useMemo } from "preact/hooks";
import type { Span } from "./protocol";
import { type Focus, type Item, createSpanMatcher, findPathToSpan, isSameSpan } from "./spans";
import { program } from "./selection";
import { currentResult } from "./state";

/** The span under the pointer or the keyboard cursor. */
export const hoveredSpan = signal<Span | null>(null);
/** The clicked span. It stays highlighted, and panes other than `origin` scroll to it. */
export const selectedSpan = signal<{ span: Focus; origin?: object } | null>(null);
/** The span of the current playback step. */
export const currentStepSpan = signal<Focus | null>(null);

export const highlightedSpan = computed(() => hoveredSpan.value ?? selectedSpan.value?.span ?? null);

export function clearHighlight(): void {
  hoveredSpan.value = null;
  selectedSpan.value = null;
}

program.subscribe(clearHighlight);

/** False in a pane that shows an earlier version of the program, whose spans do not match the source. */
export const IsLinked = createContext(true);

/** Replaces the hovered span too, so that a resting pointer does not hide a selection by keyboard. */
export function selectSpan(span: Span | null, origin?: object): void {
  const root = currentResult.peek()?.phases.ast;
  const node = span && root && findPathToSpan(root, span).at(-1);
  const operands = node && isSameSpan(node.span, span) ? node.children.map((child) => child.span) : [];
  batch(() => {
    hoveredSpan.value = null;
    selectedSpan.value = span && { span: { ...span, operands }, origin };
  });
}

function useSpanMatcher(items: readonly Item[], span: Focus | null): (item: Item) => boolean {
  const focus = useContext(IsLinked) ? span : null;
  return useMemo(() => createSpanMatcher(items, focus), [items, focus]);
}

/** Returns a predicate that is true for those of `items` that the highlighted span marks. */
export function useMarkPredicate(items: readonly Item[]): (item: Item) => boolean {
  return useSpanMatcher(items, highlightedSpan.value);
}

/** Returns a function that maps each of `items` to its CSS highlight classes. */
export function useHighlightClasses(items: readonly Item[]): (item: Item) => string {
  const [isMarked, isCurrentStep] = [useMarkPredicate(items), useSpanMatcher(items, currentStepSpan.value)];
  return (item) => (isMarked(item) ? " marked" : "") + (isCurrentStep(item) ? " running" : "");
}

/** Calls `reveal` with each span that `pane` should scroll to. Returns the unsubscribe function. */
export function subscribeToFocus(pane: object, reveal: (focus: Focus) => void): () => void {
  const disposers = [
    currentStepSpan.subscribe((span) => span && reveal(span)),
    selectedSpan.subscribe((selected) => selected && selected.origin !== pane && reveal(selected.span)),
  ];
  return () => disposers.forEach((dispose) => dispose());
}

/**
 * Calls `subscribeToFocus`, and resubscribes when `content` changes. `isRepeat` is true if `reveal` has already
 * had `focus`, for earlier content.
 */
export function useFocusSubscription(
  pane: object,
  content: unknown,
  reveal: (focus: Focus, isRepeat: boolean) => void,
): void {
  const [isLinked, revealed] = [useContext(IsLinked), useMemo(() => new WeakSet<Focus>(), [])];
  useLayoutEffect(() => {
    if (!isLinked) return;
    return subscribeToFocus(pane, (focus) => {
      reveal(focus, revealed.has(focus));
      revealed.add(focus);
    });
  }, [content, isLinked]);
}
