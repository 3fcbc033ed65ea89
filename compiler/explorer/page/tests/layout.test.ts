// The page's layout, focus and contrast.

import assert from "node:assert/strict";
import type { Locator } from "playwright-core";
import { measureContrast } from "./contrast";
import { waitUntilEqual } from "./explorer";
import { definePageTest } from "./suite";

/** Returns true if a click on either end of `element` would reach it, without scrolling. */
function isUnobscured(element: Locator): Promise<boolean> {
  return element.evaluate((element) => {
    const { left, right, y, height } = element.getBoundingClientRect();
    return [left + 1, right - 1].every((x) => element.contains(document.elementFromPoint(x, y + height / 2)));
  });
}

definePageTest("every tab is visible from 768 to 1024 pixels", async ({ page }) => {
  for (const width of [768, 800, 859, 860, 900, 960, 1024]) {
    await page.setViewportSize({ width, height: 768 });
    const controls = await page.locator(".tabs label, .button.split").all();
    assert.equal(controls.length, 7);
    for (const control of controls)
      assert(await isUnobscured(control), `${await control.innerText()} at ${width}`);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
  }
});

definePageTest("opening and closing a pane keep the focus", async (explorer) => {
  await explorer.page.getByRole("button", { name: "Compare" }).press("Enter");
  await explorer.expectText("[aria-label='Second pane'] :focus option:checked", ["MIR"]);
  await explorer.pressKeys("Tab", "Tab", "Enter");
  await explorer.expectText(":focus", ["Compare"]);
  await explorer.pressKeys("Enter");
  await explorer.getPane("First").getByRole("button", { name: "Close pane" }).press("Enter");
  await explorer.expectText(":focus", ["Compare"]);
  await explorer.expectText(".tabs label:has(:checked)", ["MIR"]);
  await explorer.clickButton("Step forward", "Close playback");
  await explorer.expectText(":focus", ["Run"]);
});

definePageTest("each panel is resized by dragging and by keyboard", async (explorer) => {
  const { page } = explorer;
  await explorer.clickButton("Compare", "Step forward");
  for (const [name, selector, size, [x, y], key] of [
    ["Width of the editor", ".source", "width", [60, 0], "ArrowLeft"],
    ["Width of the first pane", ".pane:first-child", "width", [60, 0], "ArrowLeft"],
    ["Height of playback", ".playback", "height", [0, -60], "ArrowDown"],
    ["Width of the output", ".output", "width", [-60, 0], "ArrowRight"],
  ] as const) {
    const measure = async (): Promise<number> => (await page.locator(selector).boundingBox())?.[size] ?? NaN;
    const splitter = page.getByRole("separator", { name });
    const [before, box] = [await measure(), await splitter.boundingBox()];
    assert(box);
    const start = { x: box.x + box.width / 2, y: box.y + box.height / 2 };
    await page.mouse.move(start.x, start.y);
    await page.mouse.down();
    await page.mouse.move(start.x + x, start.y + y);
    await page.mouse.up();
    await waitUntilEqual(async () => Math.round((await measure()) - before), 60);
    await splitter.press(key);
    assert((await measure()) < before + 50, name);
  }
});

const COLOURFUL = `// A comment.
class Box { init(item) { this.item = item; } }
fun unused() {}
fun scale(x) { return x * 2; }
var boxes = [Box(1), Box("two")];
for (var i = 0; i < 2; i += 1) boxes[i] = Box(scale(i) > 1 ? "many" : 0);
print boxes[clock() < 0 ? 1 : 0].item + "!";`;

for (const colorScheme of ["light", "dark"] as const) {
  definePageTest(`text has a contrast of at least 4.5:1 in the ${colorScheme} theme`, async (explorer) => {
    const { page } = explorer;
    const failures = new Set<string>();
    const checkContrast = async (selector: string): Promise<void> => {
      await page.locator(selector).first().waitFor();
      const samples = await measureContrast(page);
      assert(samples.length > 20);
      for (const { description, ratio } of samples)
        if (!(ratio >= 4.5)) failures.add(`${ratio.toFixed(2)} ${description}`);
    };
    const checkPanes = async (markSelector: string): Promise<void> => {
      for (const views of [
        ["Tokens"],
        ["Syntax tree"],
        ["MIR"],
        ["Graph"],
        ["Passes"],
        ["Cranelift IR"],
        ["Machine code"],
        ["Debug info"],
      ]) {
        await explorer.checkRadio(...views);
        await checkContrast(`.pane :is(.row, .node, .line)${markSelector}`);
      }
    };
    await page.emulateMedia({ colorScheme });
    await explorer.replaceSource(COLOURFUL);
    await explorer.checkRadio("-O");
    await checkContrast(".remark");
    await checkPanes("");
    await explorer.editor.press("ControlOrMeta+a");
    await checkPanes(".marked");
    await explorer.pressKeys("Escape");
    await explorer.checkRadio("-O0");
    await explorer.clickButton("Last step");
    await checkContrast(".ending");
    await explorer.clickButton("Step back");
    await checkPanes(".running");
    await explorer.clickButton("Step back", "Step back", "Step back");
    await checkContrast(".changed");
    await explorer.clickButton("Run");
    await checkContrast(".output:only-child");
    await explorer.replaceSource("print 1");
    await explorer.editor.press("ControlOrMeta+f");
    await explorer.clickButton("Share");
    await checkContrast("dialog");
    assert.deepEqual([...failures], []);
  });
}
