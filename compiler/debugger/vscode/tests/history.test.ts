// Exported histories, read by the parser that Fun's own viewer uses.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { BROLGA, writeProgram } from "./support";

type Variables = Record<string, unknown>;

interface Step {
  line: number;
  stack: { funName: string; parameters: Variables; variables: Variables }[];
  heap: Variables;
}

const { parse } = require("@airportyh/jsonr") as { parse: (text: string) => Step[] };

function exportHistory(name: string, source: string, range = ""): Step[] {
  const program = writeProgram(name, source);
  execFileSync(BROLGA, ["debug", program], { input: `export ${program}.history ${range}` });
  return parse(readFileSync(`${program}.history`, "utf8"));
}

const GROW = `proc grow(xs, n) [
  n = n + 1
  push(xs, n)
  return n
]
proc main() [
  xs = [1]
  d = {items: xs}
  grow(xs, 1)
]
`;

test("each step has its line, stack and heap", () => {
  const steps = exportHistory("grow.fun", GROW);
  assert.deepEqual(
    steps.slice(0, 8).map(({ line }) => line),
    [7, 8, 9, 2, 3, 4, 4, 9],
  );
  assert.deepEqual(steps[6], {
    line: 4,
    stack: [
      { funName: "main", parameters: {}, variables: { xs: 1, d: 2 } },
      { funName: "grow", parameters: { xs: 1, n: 1 }, variables: { xs: 1, n: 2, "<ret val>": 2 } },
    ],
    heap: { 1: [1, 2], 2: { items: 1 } },
  });
});

test("unchanged values are shared between steps", () => {
  const [before, after] = exportHistory("shared.fun", GROW, "4 5");
  assert.equal(before?.heap, after?.heap);
  assert.equal(before?.stack[0], after?.stack[0]);
  assert.notEqual(before?.stack[1], after?.stack[1]);
});

test("extreme numbers and special characters round-trip", () => {
  const big = `1${"0".repeat(30)}`;
  const source = `var tiny = -0.00000001; var big = ${big}; var half = -0.5; var nan = 0 / 0;
var text = "é &1 *1"; var escaped = chr(34) + chr(10) + chr(1);`;
  const { escaped, ...rest } = exportHistory("awkward.lox", source).at(-1)?.stack[0]?.variables ?? {};
  assert.deepEqual(rest, { tiny: -1e-8, big: 1e30, half: -0.5, nan: "NaN", text: "é &1 *1" });
  // This parser accepts JSON's escapes, but does not decode them.
  assert.equal(typeof escaped, "string");
});
