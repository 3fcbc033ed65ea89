/** The width of a character in drawings, whose font is monospaced at 12 pixels. */
export const CHARACTER_WIDTH = 7.25;

/** A name or number of up to this many characters is always shown whole. */
const MAX_WORD_LENGTH = 120;
/** How much an abbreviated name keeps at its start, and from each index at which it differs from another. */
const CONTEXT_LENGTH = 24;

function toSingleLine(text: string): string {
  return text.toWellFormed().replaceAll("\n", "↵");
}

/**
 * Returns `text` on one line, truncated to `length`. Up to `maxOverflow` more characters complete a name or
 * number that the truncation would split: without its exponent, a number reads as a different value.
 */
export function truncateText(text: string, length: number, maxOverflow = MAX_WORD_LENGTH): string {
  const overflow = /^[\w.+-]*/.exec(text.slice(length - 1, length - 1 + maxOverflow))?.[0] ?? "";
  const end = length - 1 + overflow.length;
  return text.length > end + 1 ? toSingleLine(text.slice(0, end)) + "…" : toSingleLine(text);
}

function getCommonPrefixLength(first: string, second: string): number {
  let length = 0;
  while (length < first.length && first.codePointAt(length) === second.codePointAt(length)) length++;
  return length;
}

/** Returns `name` on one line. A very long one is abbreviated, but keeps what distinguishes it from `siblings`. */
export function abbreviateName(name: string, siblings: string[]): string {
  if (name.length <= MAX_WORD_LENGTH) return toSingleLine(name);
  const starts = [0, ...siblings.map((sibling) => getCommonPrefixLength(name, sibling))];
  let [abbreviation, end] = ["", 0];
  for (const start of starts.sort((first, second) => first - second)) {
    abbreviation += (start > end ? "…" : "") + name.slice(Math.max(start, end), start + CONTEXT_LENGTH);
    end = start + CONTEXT_LENGTH;
  }
  return toSingleLine(abbreviation);
}

/** Returns `names`, with " (2)" after the second occurrence of a name, and so on. */
export function numberDuplicates(names: string[]): string[] {
  const counts = new Map<string, number>();
  return names.map((name) => {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return count === 1 ? name : `${name} (${count})`;
  });
}
