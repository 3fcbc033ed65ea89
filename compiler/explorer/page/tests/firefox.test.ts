// The site and an export, in Firefox.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { ENDLESS_PROGRAM_TESTS } from "./endless";
import { Explorer } from "./explorer";
import { launchFirefox, runBrolga, writeTemporaryFile } from "./harness";
import { serveSite } from "./site";

const SOURCE = "class P {}\nvar p = P();\np.x = 6;\nprint p.x * 7;";
const [siteUrl, browser] = await Promise.all([serveSite(), launchFirefox()]);
after(() => browser.close());

async function checkPanesAndPlayback(explorer: Explorer): Promise<void> {
  await explorer.expectText(".node text", /Class P/);
  const expected = {
    Tokens: /Identifier/,
    MIR: /function/,
    "Cranelift IR": /block0/,
    "Machine code": /rbp/,
    "Debug info": /\w/,
  };
  for (const [pane, text] of Object.entries(expected)) {
    await explorer.checkRadio(pane);
    await explorer.expectText(".row", text);
  }
  await explorer.clickButton("Run");
  await explorer.expectText(".output pre", ["42\n"]);
  await explorer.clickButton("Last step");
  await explorer.expectText(".panel.object", /^P#1x6$/);
  await explorer.clickButton("Step back");
  await explorer.expectSourceHighlight("running", "print p.x * 7;");
}

test("the site compiles, runs and plays back in Firefox", () =>
  Explorer.withPage(browser, siteUrl, async (explorer) => {
    await explorer.replaceSource(SOURCE);
    await checkPanesAndPlayback(explorer);
  }));

test("an export works in Firefox", async () => {
  const page = writeTemporaryFile("firefox.html", "");
  assert.equal(runBrolga("explore", writeTemporaryFile("point.lox", SOURCE), "--html", page).status, 0);
  await Explorer.withPage(browser, pathToFileURL(page), checkPanesAndPlayback);
});

for (const [name, callback] of ENDLESS_PROGRAM_TESTS) {
  test(`${name} (Firefox)`, () => Explorer.withPage(browser, siteUrl, callback));
}
