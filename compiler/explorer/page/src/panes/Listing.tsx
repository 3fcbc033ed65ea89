// A listing of MIR, Cranelift IR or machine code, grouped by function.

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { EliminatedFunction, FunctionDiff, FunctionListing, LineChange } from "../protocol";
import type { Item } from "../spans";
import { Rows, type ScrollTarget } from "../widgets/Rows";
import { describeElimination, labelFunctions } from "./functions";

/** Each capture group is named after its CSS class. */
const TOKEN_PATTERN = new RegExp(
  [
    String.raw`(?<string>"(?:[^"\\]|\\.)*")`,
    String.raw`(?<comment>; .*|^\s*[\da-f]+:(?= ))`,
    String.raw`(?<label>\bblock\d+)`,
    String.raw`(?<type>(?<=\bv\d+: |-> )[^=,()]+)`,
    String.raw`(?<keyword>(?<=^\s*|= |^\s*[\da-f]+: +)(?!v\d)[a-z][\w.]*)`,
    String.raw`(?<number>(?<![\w.])-?\d[\w.]*)`,
  ].join("|"),
  "g",
);

/** Splits `line` into segments, each with an optional CSS class. */
export function highlightLine(line: string): { text: string; colour?: string }[] {
  const segments = [];
  let end = 0;
  for (const { 0: text, index, groups = {} } of line.matchAll(TOKEN_PATTERN)) {
    segments.push(
      { text: line.slice(end, index) },
      { text, colour: Object.keys(groups).find((name) => groups[name]) },
    );
    end = index + text.length;
  }
  return [...segments, { text: line.slice(end) }];
}

export function CodeText({ text }: { text: string }): JSX.Element {
  return (
    <span class="code">
      {highlightLine(text).map(({ text, colour }) => (colour ? <span class={colour}>{text}</span> : text))}
    </span>
  );
}

interface Row extends Item {
  text: string;
  change?: LineChange;
  /** True if `text` says why a function has no code. */
  isNote?: boolean;
}

/** Returns a heading and the lines of each of `functions`. A note for each of `eliminated` follows. */
export function buildListingRows(
  functions: (FunctionListing | FunctionDiff)[],
  eliminated: EliminatedFunction[],
): Row[] {
  const labels = labelFunctions([...functions, ...eliminated]);
  return [
    ...functions.flatMap(({ name, lines }, index): Row[] => [
      { text: name, span: null, section: labels[index] },
      ...lines,
    ]),
    ...eliminated.map((absent, index) => ({
      text: describeElimination(absent),
      span: absent.span,
      section: labels[functions.length + index],
      isNote: true,
    })),
  ];
}

export function ListingRows(props: { label: string; rows: Row[]; target?: ScrollTarget }): JSX.Element {
  return (
    <Rows
      {...props}
      render={({ text, section }) => (section ? text : <CodeText text={text} />)}
      getRowClass={({ section, isNote, change }) => (isNote ? "eliminated" : section ? "heading" : change)}
    />
  );
}

interface Props {
  label: string;
  functions: FunctionListing[];
  eliminated: EliminatedFunction[];
}

export function Listing({ label, functions, eliminated }: Props): JSX.Element {
  const rows = useMemo(() => buildListingRows(functions, eliminated), [functions, eliminated]);
  return <ListingRows label={label} rows={rows} />;
}
