// Hovering in one pane highlights the same span in the others.

import assert from "node:assert/strict";
import { waitUntilEqual } from "./explorer";
import { definePageTest } from "./suite";

// The characters before the product have different lengths in UTF-8 and UTF-16.
const PRODUCT = 'var a = clock();\nprint "é😀"; print a * 3;\n';

definePageTest("hovering over the source highlights its generated code, in each pane", async (explorer) => {
  await explorer.replaceSource(PRODUCT);
  await explorer.checkRadio("-Og");
  const expected = {
    Tokens: /^.*Identifiera\n.*Star\*\n.*Number3$/,
    "Syntax tree": /^Multiply.*\nVariable a\nNumber 3$/,
    MIR: /number multiply/,
    "Cranelift IR": /fmul/,
    "Machine code": /mulsd/,
    "Debug info": /mulsd/,
  };
  for (const [pane, marked] of Object.entries(expected)) {
    await explorer.checkRadio(pane);
    await explorer.page.locator(".pane :is(.row, .node)").first().waitFor();
    await explorer.hoverOverText("* 3");
    await explorer.expectSourceHighlight("marked", "a * 3");
    await explorer.clickText("* 3");
    await explorer.expectText(".pane .marked", marked);
    await explorer.page.keyboard.press("Escape");
    await explorer.page.keyboard.press("Home");
    await explorer.page.keyboard.press("Escape");
    await explorer.expectText(".marked", []);
  }
});

definePageTest("hovering in one pane highlights the source and the other pane", async (explorer) => {
  await explorer.replaceSource(PRODUCT);
  await explorer.checkRadio("-Og");
  await explorer.clickButton("Compare", "Fit");
  await explorer.page.locator(".node", { hasText: "Multiply" }).locator("rect").hover();
  await explorer.expectSourceHighlight("marked", "a * 3");
  await explorer.expectText(".row.marked", /number multiply/);

  await explorer.page.getByRole("option", { name: "const 3.0" }).hover();
  await explorer.expectSourceHighlight("marked", "3");
  await explorer.expectText(".node.marked text", ["Number 3"]);
});

definePageTest("a click scrolls the other panes there, and unfolds the tree", async (explorer) => {
  const { page } = explorer;
  await explorer.replaceSource(Array.from({ length: 300 }, (_, n) => `print ${n} + clock();\n`).join(""));
  await explorer.clickButton("Compare");
  await page.getByRole("option", { name: "const 0.0" }).click();
  await explorer.expectSourceHighlight("marked", "0");

  await explorer.editor.press("ControlOrMeta+End");
  for (const key of ["ArrowUp", ...Array<string>(7).fill("ArrowRight")]) await page.keyboard.press(key);
  await page.mouse.move(0, 0);
  await explorer.expectText(".row.marked", /const 299\.0/);
  await explorer.expectText(".node.marked text", ["Number 299"]);
  const [node, canvas] = [page.locator(".node.marked"), await page.locator(".canvas").boundingBox()];
  assert(canvas);
  await waitUntilEqual(async () => {
    const top = (await node.boundingBox())?.y ?? -1;
    return top > canvas.y && top < canvas.y + canvas.height;
  }, true);
});

definePageTest("the panes work from the keyboard", async (explorer) => {
  await explorer.replaceSource("print 1 + 2;");
  await explorer.expectText(".node text", /Number 1\nNumber 2$/);
  // Past the standard input and the splitter, to the phases, past Compare, and into the tree.
  await explorer.pressKeys("Tab", "Tab", "Tab", "Tab", "Tab");
  // To the root, whether or not the cursor starts there, and then down two nodes.
  await explorer.pressKeys("ArrowDown", "ArrowUp", "ArrowDown", "ArrowDown");
  await explorer.expectSourceHighlight("marked", "1 + 2");
  await explorer.pressKeys("ArrowLeft");
  await explorer.expectText(".node text", ["Script", "Print", "Add"]);

  await explorer.pressKeys("Shift+Tab", "Shift+Tab", "ArrowLeft");
  await explorer.expectText(".row .kind", /^Print/);
  await explorer.pressKeys("Tab", "Tab", "ArrowDown", "ArrowDown", "Enter", "Tab");
  await explorer.expectSourceHighlight("marked", "1");
});

const LONG_SUM = `var a = clock();\nprint (${Array<string>(60).fill("a").join(" * ")})\n  + a;\n`;

definePageTest("a click on an operator scrolls to its own code, not to its operands'", async (explorer) => {
  await explorer.replaceSource(LONG_SUM);
  await explorer.checkRadio("-Og");
  for (const [pane, expected] of Object.entries({
    MIR: /number add/,
    "Cranelift IR": /fadd/,
    "Machine code": /addsd/,
  })) {
    await explorer.checkRadio(pane);
    await explorer.page.getByRole("listbox", { name: pane }).waitFor();
    await explorer.clickText("var a");
    await explorer.clickText("+ a");
    await waitUntilEqual(() => explorer.readVisibleRows(), expected);
    await explorer.expectText(".pane .offscreen.above", /^↑ \d+ marked$/);
  }
});

definePageTest("pointing shows that marks are off screen, without scrolling", async (explorer) => {
  await explorer.replaceSource(LONG_SUM + "\n".repeat(80) + "print 77;");
  await explorer.editor.press("ControlOrMeta+Home");
  await explorer.checkRadio("-Og", "MIR");
  await explorer.expectText(".row.marked", /define_global a/);
  const visibleRows = await explorer.readVisibleRows();
  await explorer.hoverOverText("a;");
  await explorer.expectText(".offscreen.below", ["↓ 1 marked"]);
  assert.deepEqual(await explorer.readVisibleRows(), visibleRows);
  await explorer.hoverOverText("var a");
  await explorer.expectText(".offscreen", []);

  await explorer.page.getByRole("listbox").press("End");
  await explorer.page.getByRole("option", { name: "const 77.0" }).hover();
  await explorer.expectText(".source .offscreen", ["↓ 1 marked"]);

  await explorer.checkRadio("Graph");
  await explorer.hoverOverText("a;");
  await explorer.expectText(".canvas .offscreen", ["↓ 1 marked"]);
});

definePageTest("pointing names the function that has the marks", async (explorer) => {
  await explorer.replaceSource("fun twice(x) { return x * 2; }\nprint twice(1);");
  await explorer.checkRadio("Debug info");
  await explorer.hoverOverText("* 2");
  await explorer.expectText(".offscreen", ["Marked in twice"]);
});

definePageTest("the cursor and the selection set the mark under a resting pointer", async (explorer) => {
  await explorer.replaceSource("print 11;\nprint 22;\nprint 33;");
  await explorer.checkRadio("MIR");
  await explorer.clickText("11");
  await explorer.hoverOverText("33");
  await explorer.expectSourceHighlight("marked", "33");
  await explorer.pressKeys("ArrowDown");
  await explorer.expectSourceHighlight("marked", "22");
  await explorer.pressKeys("Home", "Shift+ArrowDown", "Shift+End");
  await explorer.expectSourceHighlight("marked", "print 22;print 33;");
  await explorer.expectText(".row.marked .number", ["22.0", "33.0"]);
});
