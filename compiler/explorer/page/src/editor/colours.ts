// Syntax colouring from the compiler's own tokens, so the page needs no grammar for any language.

import type { Range } from "@codemirror/state";
import { Decoration, type DecorationSet } from "@codemirror/view";
import type { OffsetMap } from "../offsets";
import type { Token } from "../protocol";

const MARKS = {
  keyword: Decoration.mark({ class: "keyword" }),
  number: Decoration.mark({ class: "number" }),
  string: Decoration.mark({ class: "string" }),
  comment: Decoration.mark({ class: "comment" }),
};

export function classifyToken({ kind, text }: Token): keyof typeof MARKS | undefined {
  if (/^["']./s.test(text) || kind.startsWith("Template")) return "string";
  if (/^\.?\d/.test(text)) return "number";
  if (/^[a-z]/.test(text) && !/name|identifier/i.test(kind)) return "keyword";
  return undefined;
}

export function computeHighlights(text: string, tokens: Token[], offsets: OffsetMap): DecorationSet {
  const ranges: Range<Decoration>[] = [];
  let end = 0;
  // Text between tokens that is not white space is a comment.
  const highlightCommentBefore = (start: number): void => {
    if (text.slice(end, start).trim()) ranges.push(MARKS.comment.range(end, start));
  };
  for (const token of tokens) {
    const [{ from, to }, tokenClass] = [offsets.toEditorRange(token.span), classifyToken(token)];
    highlightCommentBefore(from);
    if (tokenClass) ranges.push(MARKS[tokenClass].range(from, to));
    end = to;
  }
  highlightCommentBefore(text.length);
  return Decoration.set(ranges);
}
