// Editing and recompilation.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Explorer, waitUntilEqual } from "./explorer";
import { writeTemporaryFile, spawnServer } from "./harness";
import { browser, definePageTest } from "./suite";

definePageTest("the first view is an example and its tree", async (explorer) => {
  await explorer.expectText(".cm-line", /fun fib/);
  await explorer.expectText(".node text", /^Function fib$/m);
  await explorer.expectText(".editor .keyword", /^fun\nif\nreturn/);
  assert.equal(await explorer.page.locator(".pane").count(), 1);
});

definePageTest("typing recompiles", async (explorer) => {
  await explorer.replaceSource("print 6");
  await explorer.page.keyboard.type(" * 7;");
  await explorer.expectText(".node text", ["Script", "Print", "Multiply", "Number 6", "Number 7"]);
});

definePageTest("an error is shown inline, stops later phases, and clears", async (explorer) => {
  await explorer.replaceSource('print "é😀";\nprint 1 +;');
  await explorer.expectText(".problems button", /^Line 2 Expect expression/);
  await explorer.expectText(".cm-lintRange-error", [";"]);
  await explorer.expectText(".pane .empty", /stops before this phase/);
  assert(await explorer.page.getByRole("button", { name: "Play", exact: true }).isDisabled());
  await explorer.checkRadio("Tokens");
  await explorer.expectText(".row .kind", /Plus\nSemicolon/);

  await explorer.replaceSource("print 1 + 2;");
  await explorer.expectText(".problems button, .cm-lintRange-error", []);
});

for (const [language, before, after] of [
  ["Lox", "print 1", "\n\nprint 2;"],
  ["Lox", "print 2;\nprint 1", "\n\n"],
  ["Lox", "print 1", " // comment\n"],
  ["WinZigC", "program p:\nbegin\n  output(1)", "\n  output(2)\nend p."],
  ["WinZigC", "program p:\nvar a: integer", "\nbegin\nend p."],
] as const) {
  definePageTest(
    `a missing semicolon is marked where it belongs: ${JSON.stringify(before + after)}`,
    async (explorer) => {
      await explorer.selectOption("Language", language);
      await explorer.replaceSource(before + after);
      const lines = before.split("\n");
      await explorer.expectText(".problems button", new RegExp(`^Line ${lines.length} Expect.* ';'`));
      const textBeforeMark = await explorer.page.locator(".cm-lintPoint-error").evaluate((mark) => {
        const range = new Range();
        range.setStart(mark.closest(".cm-line") ?? mark, 0);
        range.setEndBefore(mark);
        return range.toString();
      });
      assert.equal(textBeforeMark, lines.at(-1));
    },
  );
}

for (const [language, expected] of Object.entries({
  Lox: ["fun f() {", "  if (true) {", "    print 1;", "    print 2;", "  }", "}"],
  Fun: ["proc main() [", "  print(1)", "]"],
  WinZigC: ["begin", "  repeat", "    ending := 1", "  until true", "end"],
  Kaleidoscope: ["def f(x)", "  x + 1"],
})) {
  definePageTest(`Enter indents ${language}, and the end of a block unindents`, async (explorer) => {
    await explorer.selectOption("Language", language);
    await explorer.editor.press("ControlOrMeta+a");
    await explorer.page.keyboard.type(expected.map((line) => line.trim()).join("\n"));
    await explorer.expectText(".cm-line", expected);
  });
}

definePageTest("every example of every language compiles, and runs to its end", async (explorer) => {
  const listOptions = (name: string): Promise<string[]> =>
    explorer.page.getByRole("combobox", { name }).locator("option:not([hidden])").allTextContents();
  const languages = await listOptions("Language");
  assert.equal(languages.length, 4);
  await explorer.checkRadio("Machine code");
  for (const language of languages) {
    await explorer.selectOption("Language", language);
    const examples = await listOptions("Example");
    assert(examples.length >= 2);
    for (const example of examples) {
      await explorer.selectOption("Example", example);
      await explorer.clickButton("Last step");
      await explorer.expectText(".ending", ["The program has finished."]);
      await explorer.expectText(".output pre", /\d/);
      await explorer.expectText(".row", /push rbp/);
      await explorer.clickButton("Close playback");
    }
  }
});

definePageTest("each language keeps what was typed in it", async (explorer) => {
  await explorer.replaceSource("print 123;");
  await explorer.selectOption("Language", "Fun");
  await explorer.expectText(".cm-line", /proc main/);
  await explorer.selectOption("Language", "Lox");
  await explorer.expectText(".cm-line", ["print 123;"]);
});

definePageTest("a long program and a deep one are drawn only in part", async (explorer) => {
  const functions = Array.from(
    { length: 500 },
    (_, n) => `fun f${n}(a) {\n  return a + ${n};\n}\nprint f${n}(1);\n`,
  );
  await explorer.replaceSource(functions.join(""));
  await explorer.checkRadio("MIR");
  await explorer.page.getByRole("listbox", { name: "MIR" }).press("End");
  await explorer.expectText(".row.heading", /f499/);
  assert((await explorer.page.locator(".row").count()) < 100);

  await explorer.checkRadio("Syntax tree");
  await explorer.replaceSource(`print ${"-".repeat(900)}1;`);
  await explorer.expectText(".node text", /Negate/);
  assert((await explorer.page.locator(".node").count()) < 200);
});

test("a file in any encoding is the initial program, and is never modified", async (context) => {
  const saved = Buffer.from('\ufeff# é\r\nproc main() [\r\n  print("hi")\r\n]', "utf16le");
  const path = writeTemporaryFile("greeting.fun", saved);
  const { url, process } = await spawnServer(path);
  context.after(() => process.kill());
  await Explorer.withPage(browser, url, async (explorer) => {
    await explorer.expectText(".cm-line", ["# é", "proc main() [", '  print("hi")', "]"]);
    await explorer.expectText(".node text", /main/);
    await explorer.replaceSource("proc main() []");
    await waitUntilEqual(() => explorer.page.title(), /^greeting\.fun/);

    process.kill();
    await explorer.editor.press("Space");
    await explorer.expectText("[role=alert]", /server does not respond/);
  });
  assert.deepEqual(readFileSync(path), saved);
});

test("--std book applies to every program that the page sends", async (context) => {
  const program = { language: "lox", text: "print 1 ? 2 : 3;" };
  const body = JSON.stringify({ ask: "phases", program, level: "O0", phases: ["ast"] });
  for (const [standard, expected] of [
    ["extended", /Conditional/],
    ["book", /Unexpected character/],
  ] as const) {
    const { url, process } = await spawnServer("--std", standard);
    context.after(() => process.kill());
    const response = await fetch(new URL(`/ask${url.search}`, url), { method: "POST", body });
    assert.match(await response.text(), expected);
  }
});
