// Tests of programs that would never end, for each browser.

import type { Explorer } from "./explorer";

/** The name, the source, and where and how the page says that it was stopped. */
const PROGRAMS = [
  ["an endless loop", "var i = 0;\nwhile (true) i = i + 1;", ".notice", / is cut.*: /],
  [
    "endless output",
    'var s = "0123456789";\nfor (var i = 0; i < 12; i = i + 1) s = s + s;\nwhile (true) print s;',
    ".notice",
    /the output has passed 4 MiB/,
  ],
  ["endless recursion", "fun f() { f(); }\nf();", ".ending", /Stack overflow/],
  [
    "endless allocation",
    'var s = "0123456789";\nfor (var i = 0; i < 16; i = i + 1) s = s + s;\nvar all = [];\nwhile (true) all.append(s.upper());',
    ".ending",
    /Out of memory/,
  ],
] as const;

export const ENDLESS_PROGRAM_TESTS = PROGRAMS.map(
  ([name, text, selector, expected]) =>
    [
      `${name} is stopped, and leaves the page working`,
      async (explorer: Explorer): Promise<void> => {
        await explorer.replaceSource(text);
        for (const button of ["Run", "Last step"]) {
          await explorer.clickButton(button);
          await explorer.expectText(selector, expected);
        }
        await explorer.clickButton("First step");
        await explorer.expectText(".position", /^Step 1 of/);
        await explorer.replaceSource("print 42;");
        await explorer.expectText(".node text", ["Script", "Print", "Number 42"]);
        await explorer.clickButton("Run");
        await explorer.expectText(".output pre", ["42\n"]);
      },
    ] as const,
);
