// Creating a link to the current program and view, and opening one.

import { batch, signal } from "@preact/signals";
import { formatError, initialState, isExported } from "../compiler";
import { panes, replacePanes } from "../panes/state";
import { findView } from "../panes/views";
import { SHARED_KEY, input, openSharedProgram, program, restoreSelection, selectedKey } from "../selection";
import { FRAGMENT_PREFIX, type SharedState, decodeFragment, encodeFragment } from "./encoding";

/** The reason that the last link was not opened. */
export const linkError = signal<string | null>(null);

/** The link omits the query, which has the token of `brolga explore`. */
export async function createLink(): Promise<string> {
  const fragment = await encodeFragment({
    language: program.value.language,
    text: program.value.text,
    input: input.value,
    panes: panes.value.map(({ view, level, functionName, passName }) => ({
      view: view.name,
      level,
      functionName,
      passName,
    })),
  });
  return Object.assign(new URL(location.href), { username: "", password: "", search: "", hash: fragment })
    .href;
}

function applySharedState(shared: SharedState): void {
  const { language, text } = shared;
  if (!initialState.languages.some(({ name }) => name === language))
    throw new Error("this link's program is in a language that this version of Brolga does not have");
  if (isExported && (text !== program.value.text || shared.input !== input.value))
    throw new Error("this link has another program, which an exported page cannot compile");
  batch(() => {
    if (!isExported) openSharedProgram({ language, text }, shared.input);
    replacePanes(shared.panes.map((pane) => ({ ...pane, view: findView(pane.view) })));
  });
}

async function openFragment(fragment: string): Promise<void> {
  linkError.value = null;
  try {
    const shared = await decodeFragment(fragment);
    if (location.hash === fragment) applySharedState(shared);
  } catch (error) {
    linkError.value = formatError(error);
  }
}

/** Opens the program in `link`, whatever address it starts with. Returns false if it is not a share link. */
export function openLink(link: string): boolean {
  const start = link.indexOf(FRAGMENT_PREFIX);
  if (start < 0) return false;
  const fragment = link.slice(start).replaceAll(/\s/g, "");
  if (location.hash === fragment) void openFragment(fragment);
  else location.hash = fragment;
  return true;
}

/** Opens the link in the address bar, now and whenever it changes. */
export function enableShareLinks(): void {
  const hasLink = (): boolean => location.hash.startsWith(FRAGMENT_PREFIX);
  let previousKey = selectedKey.value;
  // After an edit or another selection, a reload must not open the link again.
  selectedKey.subscribe((key) => {
    if (key !== previousKey && key !== SHARED_KEY && hasLink())
      history.replaceState(history.state, "", location.pathname + location.search);
    previousKey = key;
  });
  // The event follows both a change of the fragment, and Back or Forward within the page.
  addEventListener("popstate", () => (hasLink() ? void openFragment(location.hash) : restoreSelection()));
  if (hasLink()) void openFragment(location.hash);
}
