// The programs that the user has typed, saved in `localStorage`.

import { signal } from "@preact/signals";
import { isExported, initialState } from "./compiler";

const KEY_PREFIX = "brolga-draft:";
const TAB_COPY_KEY = "brolga-tab-copy";

export interface Draft {
  key: string;
  language: string;
  text: string;
  input: string;
  /** In milliseconds since the epoch. */
  editTime: number;
}

/** The JSON that this page last read or wrote for each key. Anything else there was written by another tab. */
const storedJson = new Map<string, string>();
/** The keys of the drafts whose last write failed. */
const unsavedKeys = new Set<string>();

/** Returns undefined if `operation` throws, as it does when storage is disabled, full or corrupt. */
function tryStorage<Result>(operation: (storage: Storage) => Result): Result | undefined {
  try {
    return operation(localStorage);
  } catch {
    return undefined;
  }
}

function readDraft(storage: Storage, key: string): Draft | undefined {
  const json = storage.getItem(key) ?? "";
  const { language, text, input, editTime } = JSON.parse(json) as Draft;
  storedJson.set(key, json);
  const isValid = [language, text, input].every((field) => typeof field === "string");
  return isValid ? { key, language, text, input, editTime } : undefined;
}

function readDrafts(): Draft[] {
  return (tryStorage((storage) => Object.keys(storage)) ?? [])
    .filter((key) => key.startsWith(KEY_PREFIX))
    .flatMap((key) => tryStorage((storage) => readDraft(storage, key)) ?? [])
    .sort((first, second) => second.editTime - first.editTime);
}

/** The most recently edited comes first. */
export const drafts = signal<Draft[]>(isExported ? [] : readDrafts());

function isChangedByAnotherTab(key: string): boolean {
  return (tryStorage((storage) => storage.getItem(key)) ?? undefined) !== storedJson.get(key);
}

function unlistDraft(key: string): void {
  unsavedKeys.delete(key);
  drafts.value = drafts.peek().filter((draft) => draft.key !== key);
}

export function deleteDraft(key: string): void {
  if (!isChangedByAnotherTab(key)) tryStorage((storage) => storage.removeItem(key));
  unlistDraft(key);
}

/** A site on plain HTTP has no `crypto.randomUUID`. */
function createKey(): string {
  return KEY_PREFIX + crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** Replaces the draft at `oldKey`, or adds one if that is null or another tab has changed it. Returns its key. */
export function saveDraft(oldKey: string | null, contents: Omit<Draft, "key" | "editTime">): string {
  const key = oldKey === null || isChangedByAnotherTab(oldKey) ? createKey() : oldKey;
  const draft = { ...contents, editTime: Date.now() };
  const json = JSON.stringify(draft);
  if (oldKey !== null) unlistDraft(oldKey);
  drafts.value = [{ ...draft, key }, ...drafts.peek()];
  unsavedKeys.add(key);
  tryStorage((storage) => {
    storage.setItem(key, json);
    storedJson.set(key, json);
    unsavedKeys.delete(key);
  });
  return key;
}

/** Saves this tab's version of the draft at `key` in `sessionStorage`, which other tabs cannot change. */
export function saveTabCopy(key: string | undefined): void {
  const draft = drafts.peek().find((draft) => draft.key === key) ?? null;
  tryStorage(() => sessionStorage.setItem(TAB_COPY_KEY, JSON.stringify(draft)));
}

/** If another tab has changed or deleted the draft at `key` since this tab showed it, restores it as a new draft. */
export function restoreTabCopy(key: string | undefined): Draft | undefined {
  const copy = tryStorage(() => JSON.parse(sessionStorage.getItem(TAB_COPY_KEY) ?? "") as Draft | null);
  if (!copy || copy.key !== key) return undefined;
  const { language, text, input } = copy;
  const findCopy = (): Draft | undefined =>
    drafts
      .peek()
      .find((draft) => draft.language === language && draft.text === text && draft.input === input);
  if (!findCopy()) saveDraft(null, { language, text, input });
  return findCopy();
}

/** Storage belongs to an origin, so the next server finds the drafts only if it has the same port. */
export function hasDraftsAtRisk(): boolean {
  return unsavedKeys.size > 0 || (!initialState.is_port_stable && drafts.peek().length > 0);
}
