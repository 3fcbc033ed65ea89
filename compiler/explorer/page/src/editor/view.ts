// The CodeMirror editor, synchronised with the page's state.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { effect, signal } from "@preact/signals";
import { isExported } from "../compiler";
import { selectSpan, subscribeToFocus, highlightedSpan, hoveredSpan, currentStepSpan } from "../linking";
import type { Span } from "../protocol";
import { openCount, program } from "../selection";
import { currentResult, remarks } from "../state";
import type { Direction } from "../widgets/OffscreenMarks";
import { computeHighlights } from "./colours";
import { createIndentation } from "./indentation";
import { createRemarkDecorations } from "./remarks";
import { findSelectedSpan, findSpanUnderPointer } from "./spans";

/** Decorations that move with the text until they are replaced. */
class DecorationLayer {
  private readonly replacement = StateEffect.define<DecorationSet>();
  readonly extension = StateField.define<DecorationSet>({
    create: () => Decoration.none,
    update: (previous, { effects, changes }) =>
      effects.find((effect) => effect.is(this.replacement))?.value ?? previous.map(changes),
    provide: (field) => EditorView.decorations.from(field),
  });

  setDecorations(view: EditorView, decorations: DecorationSet): void {
    view.dispatch({ effects: this.replacement.of(decorations) });
  }
}

const layers = {
  colours: new DecorationLayer(),
  marked: new DecorationLayer(),
  running: new DecorationLayer(),
  remarks: new DecorationLayer(),
};

/** Undefined unless the highlighted span is outside the editor's viewport. */
export const markDirection = signal<Direction | undefined>(undefined);

function measureMarkDirection(view: EditorView): Direction | undefined {
  const span = highlightedSpan.peek();
  const range = span && currentResult.peek()?.offsets.toEditorRange(span);
  if (!range) return undefined;
  const viewport = view.scrollDOM.getBoundingClientRect();
  if (view.documentTop + view.lineBlockAt(range.to).bottom <= viewport.top) return "above";
  if (view.documentTop + view.lineBlockAt(range.from).top >= viewport.bottom) return "below";
  const [start, end] = [view.coordsAtPos(range.from), view.coordsAtPos(range.to)];
  if (!start || start.top !== end?.top) return undefined;
  return start.left >= viewport.right ? "right" : end.right <= viewport.left ? "left" : undefined;
}

function updateMarkDirection(view: EditorView): void {
  view.requestMeasure({
    key: markDirection,
    read: measureMarkDirection,
    write: (direction) => (markDirection.value = direction),
  });
}

function createExtensions(): Extension {
  return [
    lineNumbers(),
    lintGutter(),
    history(),
    bracketMatching(),
    createIndentation(program.peek().language),
    keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
    Object.values(layers).map((layer) => layer.extension),
    EditorState.readOnly.of(isExported),
    EditorView.contentAttributes.of({ "aria-label": "Source" }),
    EditorView.domEventHandlers({
      // During a drag, the selection sets the mark.
      mousemove: (event, view) =>
        void (hoveredSpan.value = event.buttons === 0 ? findSpanUnderPointer(event, view) : null),
      scroll: (_, view) => updateMarkDirection(view),
      mouseleave: () => void (hoveredSpan.value = null),
    }),
    EditorView.updateListener.of(({ docChanged, selectionSet, state, view }) => {
      if (docChanged) program.value = { ...program.value, text: state.doc.toString() };
      else if (selectionSet) selectSpan(findSelectedSpan(state.selection.main), view);
    }),
  ];
}

function showResult(view: EditorView): void {
  if (!currentResult.value) return;
  const { program, offsets, phases, problems } = currentResult.value;
  if (phases.tokens)
    layers.colours.setDecorations(view, computeHighlights(program.text, phases.tokens, offsets));
  const diagnostics = problems.map(({ span, message, help }) => ({
    ...offsets.toEditorRange(span),
    severity: "error" as const,
    message: help ? `${message}\n${help}` : message,
  }));
  view.dispatch(setDiagnostics(view.state, diagnostics));
}

/** Between an edit and its remarks, the previous ones move with the text. */
function showRemarks(view: EditorView): void {
  const [{ program, list }, compiled] = [remarks.value, currentResult.value];
  if (list.length === 0) layers.remarks.setDecorations(view, Decoration.none);
  else if (compiled && compiled.program === program)
    layers.remarks.setDecorations(view, createRemarkDecorations(list, view.state.doc, compiled.offsets));
}

function showSpan(view: EditorView, name: "marked" | "running", span: Span | null): void {
  const range = span && currentResult.value?.offsets.toEditorRange(span);
  const marks =
    range && range.from < range.to ? [Decoration.mark({ class: name }).range(range.from, range.to)] : [];
  layers[name].setDecorations(view, Decoration.set(marks));
  updateMarkDirection(view);
}

export function createEditor(parent: HTMLElement): void {
  const createState = (doc: string): EditorState =>
    EditorState.create({ doc, extensions: createExtensions() });
  const view = new EditorView({ parent, state: createState(program.value.text) });
  let shownOpenCount = openCount;
  program.subscribe(({ text }) => {
    // Each program has its own undo history, or Undo would overwrite a draft with the previous program.
    if (shownOpenCount !== openCount) view.setState(createState(text));
    shownOpenCount = openCount;
  });
  effect(() => showResult(view));
  effect(() => showRemarks(view));
  effect(() => showSpan(view, "marked", highlightedSpan.value));
  effect(() => showSpan(view, "running", currentStepSpan.value));
  subscribeToFocus(view, (span) => {
    const range = currentResult.value?.offsets.toEditorRange(span);
    // Aligning to the right scrolls back to the start of the lines whenever `range` is visible from there.
    const options = { yMargin: 40, x: "end", xMargin: view.scrollDOM.clientWidth / 3 } as const;
    if (range) view.dispatch({ effects: EditorView.scrollIntoView(range.from, options) });
  });
}
