// The optimiser's passes and remarks.

import assert from "node:assert/strict";
import type { Remark } from "../src/protocol";
import { waitUntilEqual } from "./explorer";
import { runBrolga, writeTemporaryFile } from "./harness";
import { definePageTest } from "./suite";

definePageTest("a pass shows what it added and removed", async (explorer) => {
  await explorer.replaceSource("{ var a = clock(); print a; }");
  await explorer.checkRadio("-Og", "MIR", "Passes");
  await explorer.page.getByRole("radio", { name: "promote-locals" }).check();
  await explorer.expectText(".row.removed", /load_local a/);
  await explorer.page.getByRole("radio", { name: "specialize" }).first().check();
  await explorer.expectText(".row.added", /: number = /);
});

definePageTest("every pass is selectable, and its diff is visible in a small pane", async (explorer) => {
  await explorer.checkRadio("-O", "MIR", "Passes");
  await explorer.clickButton("Compare");
  await explorer.page.getByRole("radio", { name: "stack-checks" }).check();
  await explorer.expectText(".row.added", /check_stack/);
  await explorer.clickButton("Step forward");
  await explorer.expectText(".position", /^Step 1 of/);
  const diffBounds = await explorer.page.getByRole("listbox", { name: "Changes" }).boundingBox();
  assert(diffBounds && diffBounds.height > 100);
});

definePageTest("each pass has the description that `--list-passes` prints", async (explorer) => {
  await explorer.checkRadio("-O", "MIR", "Passes");
  await explorer.expectText(".steps b", /^front end\n(.*\n)+licm$/m);
  const [names, descriptions] = await Promise.all(
    [".steps b", ".steps small"].map((selector) => explorer.page.locator(selector).allTextContents()),
  );
  const listed = runBrolga("emit", "mir", "--list-passes").stdout.split("\n");
  for (const [index, name] of [...(names ?? []).entries()].slice(1)) {
    const description = descriptions?.[index];
    assert(description && listed.some((line) => line.includes(name) && line.includes(description)), name);
  }
});

definePageTest("Next change visits each hunk, and then the next pass that has one", async (explorer) => {
  const filler = "print clock();\n".repeat(30);
  await explorer.replaceSource(`${filler}{ var a = 11; print a; }\n${filler}{ var b = 22; print b; }`);
  await explorer.checkRadio("-Og", "MIR", "Passes");
  await explorer.page.getByRole("radio", { name: "promote-locals" }).check();
  await explorer.expectText(".passes [role=status]", ["1 of 4 in promote-locals"]);
  await waitUntilEqual(() => explorer.readVisibleRows(), /store_local a/);
  await explorer.clickButton("Next change", "Next change");
  await waitUntilEqual(() => explorer.readVisibleRows(), /store_local b/);
  await explorer.clickButton("Next change", "Next change");
  await explorer.expectText(".passes [role=status]", /^1 of \d+ in specialize/);
  await explorer.clickButton("Previous change");
  await explorer.expectText(".passes [role=status]", ["4 of 4 in promote-locals"]);
  await waitUntilEqual(() => explorer.readVisibleRows(), /load_local b/);
});

definePageTest("remarks are what `emit remarks` prints, below their lines, at -O only", async (explorer) => {
  const text = `// é😀
class Body { init(mass) { this.mass = mass; } }
var bodies = [Body(5), Body(7)];
var total = 0;
for (var i = 0; i < 1000; i += 1) {
  total += bodies[i % 2].mass;
}
bodies[1].mass = nil;
print total;`;
  const output = runBrolga("emit", "remarks", "--json", writeTemporaryFile("remarks.lox", text)).stdout;
  const remarks = JSON.parse(output) as Remark[];
  assert(remarks.length > 0);
  await explorer.replaceSource(text);
  await explorer.checkRadio("-O");
  const expected = text
    .split("\n")
    .flatMap((line, index) => [
      line,
      ...remarks
        .filter(({ span }) => span.line === index + 1)
        .map(({ kind, message }) => `${kind} ${message}`),
    ]);
  await explorer.expectText(".cm-line, .remark", expected);
  await explorer.checkRadio("-Og");
  await explorer.expectText(".remark", []);
  await explorer.checkRadio("-O");
  await explorer.expectText(".cm-line, .remark", expected);
  await explorer.replaceSource("print 1;");
  await explorer.expectText(".remark", []);
});
