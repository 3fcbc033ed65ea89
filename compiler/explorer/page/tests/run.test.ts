// The Run button, and programs that would never end.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { ENDLESS_PROGRAM_TESTS } from "./endless";
import { definePageTest } from "./suite";

definePageTest("Run shows the whole output, and saves it", async (explorer) => {
  const expected = Array.from({ length: 30000 }, (_, index) => `${index}\n`).join("");
  await explorer.replaceSource("for (var i = 0; i < 30000; i = i + 1) print i;");
  await explorer.clickButton("Run");
  await explorer.expectText(".output pre", [expected]);
  await explorer.expectText(".ending", ["The program has finished."]);
  const download = explorer.page.waitForEvent("download");
  await explorer.clickButton("Save output");
  assert.equal(readFileSync(await (await download).path(), "utf8"), expected);

  await explorer.clickButton("Step forward");
  await explorer.expectText(".output pre", [""]);
});

definePageTest("Run gives a run-time error's line and trace", async (explorer) => {
  await explorer.replaceSource("fun negate(x) {\n  return -x;\n}\nprint 1;\nnegate(nil);");
  await explorer.clickButton("Run");
  await explorer.expectText(".output pre", ["1\n"]);
  await explorer.expectText(
    ".ending.failure",
    /Operand must be a number[^]*return -x;[^]*:2:10 in negate[^]*:5:11 in script/,
  );
  await explorer.expectSourceHighlight("running", "-");
});

for (const [name, callback] of ENDLESS_PROGRAM_TESTS) definePageTest(name, callback);
