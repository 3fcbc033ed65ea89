// The page that `--html` writes.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { Explorer } from "./explorer";
import { EXAMPLES, runBrolga, writeTemporaryFile, spawnServer } from "./harness";
import { browser } from "./suite";

function exportPage(source: string, ...options: string[]): URL {
  const page = writeTemporaryFile("exported.html", "");
  const { status, stderr } = runBrolga("explore", source, "--html", page, ...options);
  assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
  return pathToFileURL(page);
}

test("an export has every phase and playback, and is read-only", async () => {
  const source = writeTemporaryFile("echo.lox", "fun next(c) { return c + 1; }\nprint next(getc());");
  const url = exportPage(source, "--input", writeTemporaryFile("input", "A"));
  assert(!readFileSync(url, "utf8").includes(source));
  await Explorer.withPage(browser, url, async (explorer) => {
    await explorer.expectText(".node text", /Function next/);
    const expected = {
      Tokens: /Identifier/,
      "Cranelift IR": /block0/,
      "Machine code": /rbp/,
      "Debug info": /rbp/,
      MIR: /function/,
    };
    for (const level of ["-O", "-Og", "-O0"]) {
      for (const [pane, text] of Object.entries(expected)) {
        await explorer.checkRadio(level, pane);
        await explorer.expectText(".row", text);
      }
    }
    await explorer.checkRadio("Graph");
    await explorer.expectText(".line", /block0/);
    await explorer.checkRadio("Passes");
    await explorer.expectText(".steps label", /^front end/);

    await explorer.clickButton("Last step");
    await explorer.expectText(".output pre", ["66\n"]);
    await explorer.clickButton("Step back", "Step back", "Step back");
    await explorer.expectSourceHighlight("running", "return c + 1;");
    await explorer.expectText(".notice", []);
    await explorer.checkRadio("Instruction");
    await explorer.expectText(".instruction", /\w/);

    await explorer.editor.press("x");
    await explorer.expectText(".cm-line", readFileSync(source, "utf8").split("\n"));
  });
});

test("an export has the final output and state, and says where its playback was cut", async () => {
  const source = writeTemporaryFile("long.lox", "var i = 0;\nwhile (i < 5000) print i = i + 1;");
  const page = writeTemporaryFile("long.html", "");
  assert.match(
    runBrolga("explore", source, "--html", page).stderr,
    /^note: playback by statement is cut after step 1000 of 10003, and skips to the last\nnote: playback by instruction /,
  );
  await Explorer.withPage(browser, pathToFileURL(page), async (explorer) => {
    await explorer.clickButton("Last step");
    await explorer.expectText(".notice", /^Playback is cut at step 1,000, and skips 9,002 steps/);
    await explorer.expectText(".frame .slot text", ["i", "5000"]);
    await explorer.clickButton("Step back");
    await explorer.expectText(".frame .slot text", ["i", "499"]);
    await explorer.clickButton("Run");
    await explorer.expectText(".output pre", [runBrolga("run", source).stdout]);
  });
});

test("an export of an endless program says that its run was cut", () => {
  const source = writeTemporaryFile("endless.lox", `while (true) print "${"x".repeat(1000)}";`);
  const { status, stderr } = runBrolga("explore", source, "--html", writeTemporaryFile("endless.html", ""));
  assert.equal(status, 0);
  assert.match(stderr, /^note: the run is cut: the output has passed 4 MiB\n/);
});

test("an export of a program with errors fails, and leaves its output file alone", () => {
  const page = writeTemporaryFile("previous.html", "previous");
  const { status, stderr } = runBrolga("explore", writeTemporaryFile("wrong.lox", "print ;"), "--html", page);
  assert.equal(status, 65);
  assert.match(stderr, /wrong.lox:1:7: error: Expect expression/);
  assert.equal(readFileSync(page, "utf8"), "previous");
});

test("an export of a 200-line example takes under 3 MB", () => {
  const page = writeTemporaryFile("schedule.html", "");
  assert.equal(runBrolga("explore", join(EXAMPLES, "schedule.lox"), "--html", page).status, 0);
  assert(readFileSync(page).length < 3_000_000);
});

test("markup in a program, its name or its output stays text", async (context) => {
  const markup = "</script><!--<script><img src=x id=made>&amp;{{opening}}";
  const source = writeTemporaryFile("<b id=made>.lox", `var s = "${markup}";\nprint s;`);
  const server = await spawnServer(source);
  context.after(() => server.process.kill());
  for (const url of [exportPage(source), server.url]) {
    await Explorer.withPage(browser, url, async (explorer) => {
      await explorer.expectText(".cm-line", [`var s = "${markup}";`, "print s;"]);
      await explorer.checkRadio("MIR");
      await explorer.expectText(".row .string", /<img src=x id=made>&amp;/);
      await explorer.clickButton("Last step");
      await explorer.expectText(".output pre", [`${markup}\n`]);
      await explorer.expectText("#made", []);
    });
  }
});

test("an export never replaces its source, and says why it cannot be written", () => {
  const source = writeTemporaryFile("kept.lox", "print 1;");
  assert.equal(runBrolga("explore", source, "--html", source).status, 64);
  assert.equal(readFileSync(source, "utf8"), "print 1;");
  assert.match(runBrolga("explore", source, "--html", `${source}/page.html`).stderr, /^error: cannot write /);
  assert.equal(runBrolga("explore", "--html", writeTemporaryFile("page.html", "")).status, 64);
});
