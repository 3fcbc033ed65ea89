// Automatic indentation from the ends of lines, so the page needs no grammar for any language.

import { type IndentContext, indentOnInput, indentService } from "@codemirror/language";
import { EditorState, type Extension } from "@codemirror/state";

interface IndentRules {
  /** Matches a line that opens a block. */
  opener: RegExp;
  /** Matches a line that starts with the end of a block. */
  closer: RegExp;
  /** Matches the text before the cursor when the line must be reindented. */
  trigger: RegExp;
}

const BRACKET_RULES: IndentRules = {
  opener: /[{[(]\s*(\/\/.*)?$/,
  closer: /^\s*[}\])]/,
  trigger: /^\s*[}\])]$/,
};

const RULES_BY_LANGUAGE: Partial<Record<string, IndentRules>> = {
  winzig: {
    opener: /\b(begin|repeat|loop|of)\s*$/,
    closer: /^\s*(end|until|pool)\b/,
    // One more character makes the keyword an identifier.
    trigger: /^\s*(end|until|pool)\w?$/,
  },
  kaleidoscope: { ...BRACKET_RULES, opener: /(^\s*def\b[^)]*\)|\(|\b(then|else|in))\s*$/ },
};

/** Returns the column for the line at `offset`, relative to the previous line that is not blank. */
function computeIndentation({ opener, closer }: IndentRules, context: IndentContext, offset: number): number {
  const line = context.lineAt(offset);
  let previous = context.simulatedBreak === offset ? context.lineAt(offset, -1) : { ...line, text: "" };
  while (previous.text.trim() === "" && previous.from > 0) previous = context.lineAt(previous.from - 1);
  const depthChange = Number(opener.test(previous.text)) - Number(closer.test(context.textAfterPos(offset)));
  return Math.max(0, context.countColumn(/^\s*/.exec(previous.text)?.[0] ?? "") + depthChange * context.unit);
}

export function createIndentation(language: string): Extension {
  const rules = RULES_BY_LANGUAGE[language] ?? BRACKET_RULES;
  return [
    indentService.of((context, offset) => computeIndentation(rules, context, offset)),
    EditorState.languageData.of(() => [{ indentOnInput: rules.trigger }]),
    indentOnInput(),
  ];
}
