// The chosen function, the chosen pass and the scroll position survive typing, an error and a change of level.

import assert from "node:assert/strict";
import { type Explorer, waitUntilEqual } from "./explorer";
import { generateProgram } from "./programs";
import { definePageTest } from "./suite";

const PROGRAM = generateProgram(200);
const FUNCTION = "[aria-label=Function] option:checked";

/** Leaves the cursor at the start, because moving it later would scroll the panes there. */
async function openProgram(explorer: Explorer, text: string): Promise<void> {
  await explorer.replaceSource(text);
  await explorer.editor.press("ControlOrMeta+Home");
}

/** Types a function at the cursor. Its first half is a syntax error. */
async function typeFunction(explorer: Explorer): Promise<void> {
  await explorer.editor.focus();
  await explorer.page.keyboard.insertText("fun first() {");
  await explorer.expectText(".pane .empty", /has an error\. This is the last version that compiled/);
  await explorer.page.keyboard.insertText(" return 1; }");
  await explorer.expectText(".pane .empty", []);
}

for (const views of [["MIR", "Graph"], ["Debug info"]]) {
  definePageTest(`the function is kept by name in ${views.join(": ")}`, async (explorer) => {
    await openProgram(explorer, PROGRAM);
    await explorer.checkRadio(...views);
    await explorer.selectOption("Function", "sum7");
    await typeFunction(explorer);
    await explorer.expectText(FUNCTION, ["sum7"]);
    await explorer.checkRadio("-O");
    await explorer.expectText("optgroup", /first/);
    await explorer.expectText(FUNCTION, ["sum7"]);
  });
}

definePageTest("a chosen function outlasts an earlier click, and its own inlining", async (explorer) => {
  await explorer.replaceSource("fun one() { return 1; }\nwhile (clock() < 0) print one();");
  await explorer.checkRadio("MIR", "Graph");
  await explorer.clickText("print");
  await explorer.selectOption("Function", "one");
  await explorer.checkRadio("-O");
  await explorer.expectText(".pane .empty", /^one was inlined into script/);
  await explorer.checkRadio("-O0");
  await explorer.expectText(".line", /const 1\.0/);
  await explorer.expectText(FUNCTION, ["one"]);
});

definePageTest("the pass is kept by name, also through a level that does not run it", async (explorer) => {
  await explorer.replaceSource(generateProgram(20));
  await explorer.checkRadio("-Og", "MIR", "Passes");
  await explorer.page.getByRole("radio", { name: "promote-locals" }).check();
  const pass = ".steps label:has(:checked) b";
  await typeFunction(explorer);
  await explorer.expectText(pass, ["promote-locals"]);
  await explorer.checkRadio("-O0");
  await explorer.expectText(".passes [role=status]", ["promote-locals does not run at this level"]);
  await explorer.checkRadio("-O");
  await explorer.expectText(".steps b", /^licm$/m);
  await explorer.expectText(pass, ["promote-locals"]);
});

definePageTest("a listing stays at the same line of the same function", async (explorer) => {
  await openProgram(explorer, PROGRAM);
  await explorer.checkRadio("MIR");
  const list = explorer.page.getByRole("listbox");
  await list.press("End");
  const heading = explorer.page.getByRole("option", { name: "sum17", exact: true });
  while (!(await heading.isVisible())) await list.press("PageUp");
  await heading.evaluate((row) => row.scrollIntoView());
  await waitUntilEqual(() => explorer.readVisibleRows(), /^sum17,function sum17 -> any/);
  const before = await explorer.readVisibleRows();

  await typeFunction(explorer);
  assert.deepEqual(await explorer.readVisibleRows(), before);
  await explorer.clickText("first");
  await list.evaluate((list) => list.scrollTo(0, list.scrollHeight));
  while (!(await heading.isVisible())) await list.press("PageUp");
  await heading.evaluate((row) => row.scrollIntoView());
  await explorer.checkRadio("-Og");
  await waitUntilEqual(() => explorer.readVisibleRows(), /^sum17,function sum17 -> number/);
  await explorer.checkRadio("-O0");
  await waitUntilEqual(() => explorer.readVisibleRows(), before);
});

definePageTest("the tree and the graph keep their zoom", async (explorer) => {
  for (const views of [["Syntax tree"], ["MIR", "Graph"]]) {
    await explorer.replaceSource("print 1;");
    await explorer.checkRadio("-O0", ...views);
    await explorer.clickButton("Zoom in");
    const getTransform = (): Promise<string | null> =>
      explorer.page.locator("[role=application] > svg > g").getAttribute("transform");
    const before = await getTransform();
    await typeFunction(explorer);
    assert.equal(await getTransform(), before);
  }
});
