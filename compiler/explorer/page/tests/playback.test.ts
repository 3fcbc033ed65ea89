// Stepping through a run in the page.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { waitUntilEqual } from "./explorer";
import { definePageTest } from "./suite";

const DOUBLING = "fun double(n) {\n  return n * 2;\n}\nvar a = 3;\nprint double(a);\nprint a;\n";

definePageTest("steps go forwards and backwards, with the stack and the output so far", async (explorer) => {
  await explorer.replaceSource(DOUBLING);
  await explorer.clickButton("Last step");
  await explorer.expectText(".output pre", ["6\n3\n"]);
  await explorer.expectText(".ending", ["The program has finished."]);

  await explorer.clickButton("Step back");
  await explorer.expectSourceHighlight("running", "print a;");
  await explorer.expectText(".output pre", ["6\n"]);
  await explorer.clickButton("Step back");
  await explorer.expectText(".frame.innermost", /call returned6$/);
  await explorer.clickButton("Step back", "Step back");
  await explorer.expectSourceHighlight("running", "return n * 2;");
  await explorer.expectText(".output pre", [""]);
  await explorer.expectText(".frame.innermost", ["doublen3"]);
  await explorer.clickButton("Step forward");
  await explorer.expectText(".frame.innermost", ["doublen3returns6"]);
});

definePageTest("the step is marked in the IR and the machine code", async (explorer) => {
  await explorer.replaceSource(DOUBLING);
  await explorer.clickButton("Step forward", "Step forward", "Step forward", "Step forward");
  await explorer.expectSourceHighlight("running", "return n * 2;");
  for (const [pane, expected] of Object.entries({
    MIR: /multiply/,
    "Cranelift IR": /fmul/,
    "Machine code": /mulsd|addsd/,
  })) {
    await explorer.checkRadio(pane);
    await explorer.expectText(".row.running", expected);
  }
});

definePageTest("it plays, pauses, and follows the slider", async (explorer) => {
  await explorer.replaceSource("for (var i = 0; i < 100000; i = i + 1) print i;");
  await explorer.selectOption("Speed", "60 a second");
  await explorer.clickButton("Play");
  await explorer.expectText(".output pre", /^0\n1\n2\n/);
  await explorer.clickButton("Pause");
  const slider = explorer.page.getByRole("slider");
  await slider.fill("150000");
  await explorer.expectText(".position", /^Step 150,000 of/);
  await slider.press("ArrowLeft");
  await explorer.expectText(".position", /^Step 149,999 of/);
  await slider.press("End");
  await explorer.expectText(".output pre", /99998\n99999\n$/);
  await slider.press("Home");
  await explorer.expectText(".output pre", [""]);
});

definePageTest("the heap is boxes and arrows, with one box for a shared object", async (explorer) => {
  await explorer.replaceSource(
    'class P {}\n{\n  var a = P();\n  var b = a;\n  a.self = a;\n  a.name = "x";\n  var c = P();\n  print 1;\n}',
  );
  await explorer.clickButton("Last step");
  await explorer.expectText(".ending", /finished/);
  await explorer.clickButton("Step back");
  await explorer.expectText(".panel.object", /^P#\d+selfP#\d+name"x"\nP#\d+$/);
  await waitUntilEqual(() => explorer.page.locator(".memory .arrow").count(), 4);
});

definePageTest("instruction granularity shows each MIR instruction and its result", async (explorer) => {
  await explorer.replaceSource("var a = 6;\nprint a * 7;");
  await explorer.checkRadio("MIR", "Instruction");
  await explorer.clickButton("Last step");
  await explorer.expectText(".ending", /finished/);
  const last = Number(await explorer.page.getByRole("slider").inputValue());
  const shown = [];
  for (let step = 1; step < last; step++) {
    await explorer.page.getByRole("slider").fill(String(step));
    await explorer.expectText(".position", [`Step ${step} of ${last}`]);
    const text = await explorer.page.locator(".instruction .code").innerText();
    await explorer.expectText(".row.running", [`    ${text}`]);
    shown.push(...(await explorer.page.locator(".instruction").allTextContents()));
  }
  assert.match(shown.join("\n"), /const 7\.0made 7\n(.*\n)*.*multiply.*made 42\n.*write_line/);
});

definePageTest(
  "a program reads the standard input field, and editing it resets playback",
  async (explorer) => {
    await explorer.selectOption("Language", "WinZigC");
    await explorer.clickButton("Last step");
    await explorer.expectText(".output pre", /^21\s*$/);
    await explorer.page.getByRole("textbox", { name: "Standard input" }).fill("12\n18\n");
    await explorer.expectText(".output pre", []);
    await explorer.clickButton("Last step");
    await explorer.expectText(".output pre", /^6\s*$/);
  },
);

definePageTest("a run-time error is the last step, with the frames that led to it", async (explorer) => {
  await explorer.replaceSource("fun f(x) { return -x; }\nprint 1;\nf(nil);");
  await explorer.clickButton("Last step");
  await explorer.expectText(".ending.failure", /Operand must be a number/);
  await explorer.expectText(".frame.innermost", ["fxnil"]);
});

definePageTest("changing the step size keeps the position", async (explorer) => {
  await explorer.replaceSource(DOUBLING);
  await explorer.clickButton("Step forward", "Step forward", "Step forward", "Step forward");
  await explorer.expectSourceHighlight("running", "return n * 2;");
  await explorer.checkRadio("Instruction");
  await explorer.expectText(".instruction", ["statement"]);
  await explorer.expectSourceHighlight("running", "return n * 2;");
  await explorer.clickButton("Step forward");
  await explorer.expectText(".instruction", /load_local n/);
  await explorer.checkRadio("Statement");
  await explorer.expectText(".position", /^Step 4 of/);
});

definePageTest("the buttons stay where they are when playback opens", async (explorer) => {
  const readBoxes = async (): Promise<unknown> =>
    Promise.all(
      (await explorer.page.locator(".playback > header button").all()).map((it) => it.boundingBox()),
    );
  const closed = await readBoxes();
  await explorer.clickButton("Step forward");
  await explorer.expectText(".position", /^Step 1 of/);
  assert.deepEqual(await readBoxes(), closed);
});

definePageTest("Fun's main leaves the stack when it returns", async (explorer) => {
  await explorer.selectOption("Language", "Fun");
  await explorer.replaceSource("proc main() [\nx = 1\nprint(x)\n]");
  await explorer.clickButton("Last step");
  await explorer.expectText(".ending", /finished/);
  await explorer.expectText(".frame .title", ["Globals"]);
  await explorer.clickButton("Step back");
  await explorer.expectText(".frame .title", ["Globals", "main"]);
});

definePageTest("a step back deep in a long run shows that step's heap", async (explorer) => {
  await explorer.replaceSource(
    "class N { init(v, n) { this.v = v; this.n = n; } }\nvar head = N(0, nil);\nvar first = head;\n" +
      "for (var i = 1; i <= 30000; i = i + 1) {\n  head = N(i, i % 2 == 0 ? nil : head);\n  first.v = i;\n}",
  );
  await explorer.clickButton("Last step");
  await explorer.expectText(".panel.object", /^N#1v30000/m);
  // Each iteration has nine steps, after eight for the declarations.
  for (const iteration of [20000, 19999, 700]) {
    await explorer.page.getByRole("slider").fill(String(9 + 9 * iteration));
    await explorer.expectText(".panel.object", new RegExp(`^N#1v${iteration}n`, "m"));
  }
});

definePageTest("numbers are shown with their exponents", async (explorer) => {
  await explorer.replaceSource(
    "var rounding_error_of_the_sum = 0.1 + 0.2 - 0.3;\nprint rounding_error_of_the_sum;",
  );
  await explorer.clickButton("Last step");
  await explorer.expectText(".ending", /finished/);
  await explorer.expectText(".frame .slot text", ["rounding_error_of_the_sum", "5.551115123125783e-17"]);
  const [name, value] = await Promise.all(
    (await explorer.page.locator(".frame .slot text").all()).map((text) => text.boundingBox()),
  );
  assert(name && value && name.x + name.width < value.x);

  await explorer.replaceSource("print 0.00000000000000000000000125;");
  await explorer.expectText(".node text", /^Number (0\.0{23}125|1\.25e-24)$/m);
});

definePageTest("different keys are shown as different text", async (explorer) => {
  const padding = "x".repeat(500);
  const shortKeys = ["customer_address_line_1", "customer_address_line_2"];
  const longKeys = ["", "a", "b", `a${padding}1`, `a${padding}2`, `b${padding}1`].map((end) => padding + end);
  const assignments = [...shortKeys, ...longKeys].map((key) => `d["${key}"] = 1`);
  await explorer.selectOption("Language", "Fun");
  await explorer.replaceSource(`proc main() [\nd = {}\n${assignments.join("\n")}\nprint(1)\n]`);
  await explorer.clickButton("Last step");
  await explorer.expectText(".ending", /finished/);
  await explorer.clickButton("Step back");
  await explorer.expectText(".object .comment", /"customer_address_line_1"\n"customer_address_line_2"/);
  const names = await explorer.page.locator(".object .comment").allTextContents();
  assert.equal(new Set(names).size, assignments.length);
  assert(names.every((name) => name.length <= 120));
});

definePageTest("a program cannot read, write or import a file", async (explorer) => {
  const directory = mkdtempSync(join(tmpdir(), "brolga-"));
  const path = join(directory, "library.lox");
  writeFileSync(path, "print 1;");
  const createPattern = (verb: string): RegExp =>
    new RegExp(`Cannot ${verb} '.*library.lox': this program runs without file access`);
  for (const [verb, source] of Object.entries({
    read: `print readFile("${path}");`,
    write: `writeFile("${path}", "");`,
  })) {
    await explorer.replaceSource(source);
    await explorer.clickButton("Last step");
    await explorer.expectText(".ending", createPattern(verb));
  }
  await explorer.replaceSource(`import "${path}";`);
  await explorer.expectText(".problems button", createPattern("import"));
  assert.equal(readFileSync(path, "utf8"), "print 1;");
  rmSync(directory, { recursive: true });
});

definePageTest("a map shows its remaining entries, and the objects that are its keys", async (explorer) => {
  await explorer.replaceSource(
    'var m = {"gone": 0, 1: "a", "1": [true], [7]: nil};\nm.remove("gone");\nprint `${len(m)}`;',
  );
  await explorer.clickButton("Last step");
  await explorer.expectText(".output pre", ["3\n"]);
  await explorer.expectText(".panel.object", ['map#11"a""1"list#2list#3nil', "list#307", "list#20true"]);
});

definePageTest("every pane follows a step in a program that uses Lox's extensions", async (explorer) => {
  await explorer.selectOption("Example", "Lists and maps");
  await explorer.clickButton("Last step");
  await explorer.expectText(".output pre", ['2 groups: [["stop", "pots"], ["tea", "ate"]]\n']);
  await explorer.clickButton("Step back");
  await explorer.expectSourceHighlight("running", "print `${len(anagrams)} groups: ${anagrams}`;");
  for (const pane of ["MIR", "Cranelift IR", "Machine code"]) {
    await explorer.checkRadio(pane);
    await explorer.expectText(".row.running", /\w/);
  }
});
