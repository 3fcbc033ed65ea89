// The format of a share link's fragment: `#share=`, then JSON, compressed as zlib data, in base64url.

import type { OptLevel } from "../protocol";
import { OPT_LEVELS } from "../state";

export const FRAGMENT_PREFIX = "#share=";
const FORMAT = 1;
/** Chromium and Firefox both accept URLs of several times this length. */
const MAX_FRAGMENT_LENGTH = 128 << 10;
/** Bounds the memory that decompressing a link can take. */
const MAX_JSON_BYTES = 1 << 20;
const MAX_PANES = 2;

const LIMITS = `a link holds up to ${MAX_JSON_BYTES >> 20} MiB, in up to ${MAX_FRAGMENT_LENGTH >> 10} KiB when compressed`;
const DAMAGED = "this link is damaged or incomplete. Check that all of it was copied";

export interface SharedPane {
  /** The name of a `View`. */
  view: string;
  level: OptLevel;
  functionName?: string;
  passName?: string;
}

export interface SharedState {
  language: string;
  text: string;
  input: string;
  panes: SharedPane[];
}

export async function encodeFragment(state: SharedState): Promise<string> {
  const json = new Blob([JSON.stringify({ format: FORMAT, ...state })]);
  const compressed = await new Response(
    json.stream().pipeThrough(new CompressionStream("deflate")),
  ).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(compressed), (byte) => String.fromCharCode(byte)).join(""));
  const fragment = FRAGMENT_PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  if (json.size > MAX_JSON_BYTES || fragment.length > MAX_FRAGMENT_LENGTH)
    throw new Error(`the program and its input are too large to share: ${LIMITS}`);
  return fragment;
}

/** Returns the JSON value in `fragment`, or undefined if it exceeds a size limit. Throws if it is malformed. */
async function decompressFragment(fragment: string): Promise<unknown> {
  if (fragment.length > MAX_FRAGMENT_LENGTH) return undefined;
  const binary = atob(fragment.slice(FRAGMENT_PREFIX.length).replaceAll("-", "+").replaceAll("_", "/"));
  const compressed = new Blob([Uint8Array.from(binary, (character) => character.charCodeAt(0))]);
  const reader = compressed.stream().pipeThrough(new DecompressionStream("deflate")).getReader();
  const chunks = [];
  let byteCount = 0;
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    chunks.push(chunk.value);
    byteCount += chunk.value.length;
    if (byteCount > MAX_JSON_BYTES) return reader.cancel();
  }
  return JSON.parse(await new Blob(chunks).text());
}

/** Returns the properties of `value`, which a primitive does not have. */
function getFields(value: unknown): Partial<Record<string, unknown>> {
  return { ...(value as object) };
}

function isSharedPane(value: unknown): boolean {
  const { view, level, functionName = "", passName = "" } = getFields(value);
  const hasStrings = [view, functionName, passName].every((field) => typeof field === "string");
  return hasStrings && OPT_LEVELS.some((known) => known === level);
}

function isSharedState(value: unknown): value is SharedState {
  const { language, text, input, panes } = getFields(value);
  return (
    [language, text, input].every((field) => typeof field === "string") &&
    Array.isArray(panes) &&
    panes.length > 0 &&
    panes.length <= MAX_PANES &&
    panes.every(isSharedPane)
  );
}

/** `fragment` must start with `FRAGMENT_PREFIX`. */
export async function decodeFragment(fragment: string): Promise<SharedState> {
  const value = await decompressFragment(fragment).catch(() => {
    throw new Error(DAMAGED);
  });
  if (value === undefined) throw new Error(`this link is too large to open: ${LIMITS}`);
  if (Number(getFields(value).format) > FORMAT) throw new Error("this link needs a newer version of Brolga");
  if (!isSharedState(value)) throw new Error(DAMAGED);
  return value;
}
