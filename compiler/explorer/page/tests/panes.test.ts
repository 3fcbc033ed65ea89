// What each pane shows.

import assert from "node:assert/strict";
import type { FunctionListing } from "../src/protocol";
import { waitUntilEqual } from "./explorer";
import { runBrolga, writeTemporaryFile } from "./harness";
import { definePageTest } from "./suite";

const SIGN = "fun sign(x) {\n  if (x < 0) return -1;\n  return 1;\n}\nprint sign(clock());\n";

definePageTest("tokens", async (explorer) => {
  await explorer.replaceSource("var a = 1; // gone");
  await explorer.checkRadio("Tokens");
  await explorer.expectText(".row", /^1:1Varvar\n1:5Identifiera\n1:7Equal=\n1:9Number1\n1:10Semicolon;/);
});

definePageTest("the tree folds and zooms", async (explorer) => {
  const { page } = explorer;
  await explorer.replaceSource("print 1 + 2;");
  const fold = page.locator(".node", { hasText: "Add" }).locator(".fold");
  await fold.click();
  await explorer.expectText(".node text", ["Script", "Print", "Add"]);
  await fold.click();
  await explorer.expectText(".node text", ["Script", "Print", "Add", "Number 1", "Number 2"]);

  const getNodeWidth = async (): Promise<number> =>
    (await page.locator(".node").first().boundingBox())?.width ?? 0;
  const before = await getNodeWidth();
  await explorer.clickButton("Zoom in");
  const zoomed = await getNodeWidth();
  assert(zoomed > before);
  await page.getByRole("application").hover();
  await page.mouse.wheel(0, 200);
  await waitUntilEqual(async () => (await getNodeWidth()) < zoomed, true);
});

definePageTest("listings are what `emit` prints, at each level", async (explorer) => {
  const text = "var a = 2;\nprint a * 3;";
  await explorer.page.setViewportSize({ width: 1366, height: 3000 });
  await explorer.replaceSource(text);
  for (const [pane, phase] of [
    ["MIR", "mir"],
    ["Cranelift IR", "clif"],
    ["Machine code", "asm"],
  ] as const) {
    for (const level of ["-O0", "-Og", "-O"]) {
      await explorer.checkRadio(pane, level);
      const functions = JSON.parse(
        runBrolga("emit", phase, level, "--json", writeTemporaryFile("product.lox", text)).stdout,
      ) as FunctionListing[];
      await explorer.expectText(
        ".row",
        functions.flatMap(({ name, lines }) => [name, ...lines.map((line) => line.text)]),
      );
    }
  }
});

definePageTest("MIR has inferred types", async (explorer) => {
  await explorer.replaceSource(SIGN);
  await explorer.checkRadio("MIR", "-Og");
  await explorer.expectText(".row", /function sign -> number/);
});

definePageTest("the graph has a box for each block, and an edge for each successor", async (explorer) => {
  await explorer.replaceSource(SIGN);
  await explorer.checkRadio("-Og", "MIR", "Graph");
  await explorer.selectOption("Function", "sign");
  await explorer.expectText(".line", /branch v\d+ then block1 else block2/);
  for (const [selector, count] of [
    [".block", 3],
    [".edge.yes", 1],
    [".edge.no", 1],
  ] as const) {
    await waitUntilEqual(() => explorer.page.locator(selector).count(), count);
  }
});

definePageTest("debug information has the line table, and a bar where a variable is", async (explorer) => {
  await explorer.replaceSource(SIGN);
  await explorer.checkRadio("-O0", "Debug info");
  await explorer.selectOption("Function", "sign");
  await explorer.expectText(".columns .lane", ["x"]);
  await explorer.expectText(".entry.statement", /^2:3$/m);
  await explorer.expectText(".bar.stack", /\[cfa-\d+\]/);
  await explorer.checkRadio("-Og");
  await explorer.expectText(".bar.register", /xmm\d/);
  await explorer.page.locator(".bar.register").first().hover();
  await explorer.expectSourceHighlight("marked", "x");
});

const INLINED = `fun square(x) { return x * x; }
fun unused() { return 1; }
fun sum(n) {
  var total = 0;
  for (var i = 0; i < n; i = i + 1) total = total + square(i);
  return total;
}
print sum(clock());`;

definePageTest("a function without code says whether it was inlined or never compiled", async (explorer) => {
  await explorer.replaceSource(INLINED);
  await explorer.checkRadio("-O");
  const unused = "unused was not compiled: no code that can run calls it.";
  for (const pane of ["MIR", "Cranelift IR", "Machine code"]) {
    await explorer.checkRadio(pane);
    await explorer.page.getByRole("listbox", { name: pane }).press("End");
    await explorer.expectText(
      ".row.eliminated",
      /^square was inlined into \w+, and has no code of its own\.\nunused was not/,
    );
  }
  await explorer.checkRadio("Debug info");
  await explorer.clickText("1; }");
  await explorer.expectText(".pane .empty", [unused]);
  await explorer.checkRadio("-O0");
  await explorer.expectText(".row", /push rbp/);
  await explorer.expectText("optgroup", []);
});

definePageTest("debug information separates a function's variables from inlined copies", async (explorer) => {
  await explorer.replaceSource(
    "fun square(x) { return x * x; }\n{\n  var x = clock();\n  while (x < 9) x = square(x) + 1;\n  var y = x;\n  print y;\n}",
  );
  await explorer.checkRadio("-O", "Debug info");
  await explorer.expectText(".owner", ["script", "square, inlined at line 4"]);
  await explorer.expectText(".columns .lanes:not(.inlined) .lane", ["x", "y"]);
  await explorer.expectText(".columns .inlined .lane", ["x"]);
});

definePageTest("each side of Compare has its own level", async (explorer) => {
  await explorer.replaceSource(SIGN);
  await explorer.checkRadio("MIR");
  await explorer.clickButton("Compare");
  await explorer.selectOption("Phase", "MIR", explorer.getPane("Second"));
  await explorer.selectOption("Level", "-Og", explorer.getPane("Second"));
  const signatures = ".row:has-text('function sign')";
  await explorer.expectText(signatures, ["function sign -> any", "function sign -> number"]);
  await explorer.expectText(".masthead label:has(:checked)", []);
  await explorer.replaceSource(SIGN.replace("return 1", "return nil"));
  await explorer.expectText(signatures, /^function sign -> any\nfunction sign -> .*nil/);
  await explorer.checkRadio("-O0");
  await explorer.expectText(signatures, ["function sign -> any", "function sign -> any"]);
});
