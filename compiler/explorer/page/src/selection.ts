// Which file, example or draft is in the editor. Every edit goes to a draft.

import { batch, computed, effect, signal, untracked } from "@preact/signals";
import { EXAMPLES } from "../examples";
import { isExported, initialState } from "./compiler";
import { deleteDraft, drafts, hasDraftsAtRisk, restoreTabCopy, saveDraft, saveTabCopy } from "./drafts";
import type { Document, Program } from "./protocol";
import { truncateText } from "./widgets/text";

/** An option of the program picker. */
export interface Entry {
  key: string;
  name: string;
  text: string;
  input: string;
}

/** Stored in `history.state`, which survives a reload and Back. */
interface Selection {
  language: string;
  key: string | undefined;
}

const FILE_KEY = "file";
export const SHARED_KEY = "shared";

/** The program of the share link that was opened last. It is in no draft until it is edited. */
const sharedDocument = signal<Document | null>(null);

/** Returns the shared program and the command line's file, if they are in `language`, and then the examples. */
function listExamples(language: string): Entry[] {
  const toEntries = (key: string, document: Document | null): Entry[] =>
    document?.program.language === language
      ? [{ key, name: document.name, text: document.program.text, input: document.input }]
      : [];
  return [
    ...toEntries(SHARED_KEY, sharedDocument.value),
    ...toEntries(FILE_KEY, initialState.document),
    ...(EXAMPLES[language] ?? []).map((example) => ({ key: example.name, input: "", ...example })),
  ];
}

export function listEntries(language: string): Entry[] {
  const draftEntries = drafts.value
    .filter((draft) => draft.language === language)
    .map((draft, index) => ({
      ...draft,
      name: index === 0 ? "Your program" : `Earlier: ${truncateText(draft.text.trimStart(), 24, 0)}`,
    }));
  return [...draftEntries, ...listExamples(language)];
}

/** Without an entry for `key`, returns the file, or else the latest draft, or else the first example. */
function findEntry({ language, key }: Selection): Entry | undefined {
  const entries = listEntries(language);
  return (
    entries.find((entry) => entry.key === key) ??
    entries.find((entry) => entry.key === FILE_KEY) ??
    entries[0]
  );
}

const initialSelection = (isExported ? null : (history.state as Selection | null)) ?? {
  language:
    initialState.document?.program.language ??
    initialState.language ??
    drafts.value[0]?.language ??
    initialState.languages[0]?.name ??
    "",
  key: undefined,
};
const initialEntry = restoreTabCopy(initialSelection.key) ?? findEntry(initialSelection);

export const program = signal<Program>({
  language: initialSelection.language,
  text: initialEntry?.text ?? "",
});
export const input = signal(initialEntry?.input ?? "");
/** Undefined while the program and its input are both empty. */
export const selectedKey = signal(initialEntry?.key);
/** Increases when another program is opened, but not when this one is edited. */
export let openCount = 0;

const lastKeyByLanguage = new Map<string, string | undefined>();

export function openEntry(selection: Selection): void {
  const entry = findEntry(selection);
  openCount += 1;
  batch(() => {
    selectedKey.value = entry?.key;
    program.value = { language: selection.language, text: entry?.text ?? "" };
    input.value = entry?.input ?? "";
  });
}

export function openSharedProgram(program: Program, input: string): void {
  sharedDocument.value = { name: "Shared program", program, input };
  openEntry({ language: program.language, key: SHARED_KEY });
}

/** Opens the selection of the current history entry, after Back or Forward within the page. */
export function restoreSelection(): void {
  const selection = history.state as Selection | null;
  if (selection && !isExported) openEntry(selection);
}

export function switchLanguage(language: string): void {
  lastKeyByLanguage.set(program.value.language, selectedKey.value);
  openEntry({ language, key: lastKeyByLanguage.get(language) });
}

function saveEdit({ language, text }: Program, input: string): void {
  const hasSameContents = (entry: Pick<Entry, "text" | "input">): boolean =>
    entry.text === text && entry.input === input;
  if (listEntries(language).some((entry) => entry.key === selectedKey.value && hasSameContents(entry)))
    return;
  const draftKey = drafts.value.find(({ key }) => key === selectedKey.value)?.key ?? null;
  const example = listExamples(language).find((entry) => entry.key !== SHARED_KEY && hasSameContents(entry));
  if (example || (text === "" && input === "")) {
    if (draftKey !== null) deleteDraft(draftKey);
    selectedKey.value = example?.key;
  } else {
    selectedKey.value = saveDraft(draftKey, { language, text, input });
  }
}

/** From now on, saves each edit, and asks before leaving the page if that could lose one. */
export function enableAutosave(): void {
  effect(() => {
    const [editedProgram, editedInput] = [program.value, input.value];
    untracked(() => saveEdit(editedProgram, editedInput));
  });
  const language = computed(() => program.value.language);
  effect(() => history.replaceState({ language: language.value, key: selectedKey.value }, ""));
  addEventListener("pagehide", () => saveTabCopy(selectedKey.value));
  addEventListener("beforeunload", (event) => {
    if (hasDraftsAtRisk()) event.preventDefault();
  });
}
