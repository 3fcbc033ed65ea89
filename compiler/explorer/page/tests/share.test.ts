// Share links.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { deflateSync } from "node:zlib";
import { Explorer, waitUntilEqual } from "./explorer";
import { runBrolga, writeTemporaryFile } from "./harness";
import { browser, definePageTest } from "./suite";

const ENTRIES = "[aria-label=Example] option:not([hidden])";
const STATE = {
  format: 1,
  language: "lox",
  text: "print 42;",
  input: "",
  panes: [{ view: "Tokens", level: "O0" }],
};

function encodeFragment(state: unknown): string {
  return `#share=${deflateSync(JSON.stringify(state)).toString("base64url")}`;
}

/** Returns `length` characters that do not compress well. */
function generateNoise(length: number): string {
  return createHash("shake256", { outputLength: length }).digest("base64").slice(0, length);
}

async function readLink(explorer: Explorer): Promise<URL> {
  await explorer.clickButton("Share");
  const link = await explorer.page.getByRole("textbox", { name: "Link", exact: true }).inputValue();
  await explorer.clickButton("Close dialog");
  return new URL(link);
}

/** Loads the page again, with `fragment`. */
async function loadFragment({ page }: Explorer, fragment: string): Promise<void> {
  const url = new URL(fragment, page.url());
  await page.goto("about:blank");
  await page.goto(url.href);
}

definePageTest(
  "a link carries the program, its input and the view, and does not run it",
  async (explorer) => {
    const { page } = explorer;
    const lines = ["proc greet() [", '  print("é😀 <b>")', "]", "proc main() [ greet() ]"];
    await explorer.selectOption("Language", "Fun");
    await explorer.replaceSource(lines.join("\n"));
    await page.getByText("Standard input").click();
    await page.getByRole("textbox", { name: "Standard input" }).fill("12\n");
    await explorer.checkRadio("-Og", "MIR", "Passes");
    await page.getByRole("radio", { name: "infer-types" }).last().check();
    await explorer.clickButton("Compare", "Last step");
    await explorer.selectOption("Phase", "Debug info", explorer.getPane("Second"));
    await explorer.selectOption("Level", "-O0", explorer.getPane("Second"));
    await explorer.selectOption("Function", "greet");
    const link = await readLink(explorer);
    const { origin, pathname } = new URL(page.url());
    assert.equal(link.href, origin + pathname + link.hash, "the link has no query, and so no token");

    await page.evaluate(() => localStorage.clear());
    await loadFragment(explorer, link.hash);
    await explorer.expectText(".cm-line", lines);
    await explorer.expectText("main option:checked", [
      "Fun",
      "Shared program",
      "MIR",
      "-Og",
      "Debug info",
      "-O0",
      "greet",
    ]);
    await explorer.expectText(".steps label:has(:checked) b", /^infer-types/);
    assert.equal(await page.locator("textarea").inputValue(), "12\n");
    await explorer.expectText(".playback.open", []);
    assert.equal(await page.evaluate(() => localStorage.length), 0);
  },
);

definePageTest("opening a link, and editing its program, keep the draft", async (explorer) => {
  await explorer.replaceSource("print 1;");
  await loadFragment(explorer, encodeFragment(STATE));
  await explorer.expectText(".cm-line", ["print 42;"]);
  await explorer.page.reload();
  await explorer.expectText(ENTRIES, /^Your program\nShared program\nFibonacci/);
  await explorer.replaceSource("print 43;");
  await explorer.page.reload();
  await explorer.expectText(ENTRIES, /^Your program\nEarlier: print 1;\nFibonacci/);
  await explorer.expectText(".cm-line", ["print 43;"]);
});

definePageTest("a draft that is edited to equal a shared program stays a draft", async (explorer) => {
  await loadFragment(explorer, encodeFragment(STATE));
  await explorer.expectText(".cm-line", ["print 42;"]);
  await explorer.replaceSource("print 43;");
  await explorer.replaceSource("print 42;");
  await explorer.page.reload();
  await explorer.expectText(ENTRIES, /^Your program\nFibonacci/);
  await explorer.expectText(".cm-line", ["print 42;"]);
});

definePageTest("a link from any address opens through the dialog, and Back returns", async (explorer) => {
  await explorer.replaceSource("print 1;");
  await explorer.clickButton("Last step", "Share");
  const field = explorer.page.getByRole("textbox", { name: "Link to open" });
  await field.fill("https://example.org/");
  await explorer.clickButton("Open");
  await explorer.expectText("dialog [role=status]", /not a share link/);
  await field.fill(`https://example.org/any/prefix/${encodeFragment(STATE)}`);
  await explorer.clickButton("Open");
  await explorer.expectText(".row .kind", /^Print\nNumber/);
  await explorer.expectText(".cm-line", ["print 42;"]);
  await explorer.expectText(".playback.open", []);
  await explorer.page.goBack();
  await explorer.expectText(".cm-line", ["print 1;"]);
});

definePageTest("Copy puts the link on the clipboard", async (explorer) => {
  const link = await readLink(explorer);
  await explorer.clickButton("Share", "Copy");
  await explorer.expectText("dialog [role=status]", ["Copied."]);
  const field = explorer.page.getByRole("textbox", { name: "Link to open" });
  await field.press("ControlOrMeta+v");
  await waitUntilEqual(() => field.inputValue(), link.href);
});

definePageTest("a link that cannot be opened says why, and leaves the draft", async (explorer) => {
  await explorer.replaceSource("print 1;");
  const valid = encodeFragment(STATE);
  for (const [fragment, expected] of [
    [valid.slice(0, -4), /damaged or incomplete/],
    [valid.slice(0, 30) + (valid[30] === "A" ? "B" : "A") + valid.slice(31), /damaged/],
    ["#share=", /damaged/],
    ["#share=%", /damaged/],
    [encodeFragment(null), /damaged/],
    [encodeFragment({ ...STATE, text: 1 }), /damaged/],
    [encodeFragment({ ...STATE, panes: [{ view: "Tokens", level: "O9" }] }), /damaged/],
    [encodeFragment({ ...STATE, language: "cobol" }), /language/],
    [encodeFragment({ format: 2 }), /newer version/],
    [encodeFragment({ ...STATE, text: " ".repeat(50 << 20) }), /too large to open/],
    [encodeFragment({ ...STATE, text: generateNoise(200_000) }), /too large to open/],
  ] as const) {
    await loadFragment(explorer, fragment);
    await explorer.expectText(".banner [role=alert]", expected);
    await explorer.expectText(".cm-line", ["print 1;"]);
  }
  await explorer.clickButton("Dismiss");
  await explorer.expectText(".banner", []);
});

definePageTest("a program that is too large for a link says so", async (explorer) => {
  await explorer.replaceSource(`// ${generateNoise(200_000)}`);
  await explorer.clickButton("Share");
  await explorer.expectText("dialog [role=status]", /too large to share/);
  assert(await explorer.page.getByRole("button", { name: "Copy" }).isDisabled());
});

test("a link to an exported page restores its panes, and cannot replace its program", async () => {
  const text = "fun unused() {}\nfun down(n) { return n < 1 ? [n] : [down(n - 1)]; }\nprint down(3);";
  const path = writeTemporaryFile("shared.html", "");
  assert.equal(runBrolga("explore", writeTemporaryFile("shared.lox", text), "--html", path).status, 0);
  await Explorer.withPage(browser, pathToFileURL(path), async (explorer) => {
    await explorer.checkRadio("-O", "MIR", "Graph");
    await explorer.selectOption("Function", "unused");
    await loadFragment(explorer, (await readLink(explorer)).hash);
    await explorer.expectText(".pane .empty", /^unused was not compiled/);
    await explorer.expectText(".remark", /allocated/);
    await loadFragment(explorer, encodeFragment(STATE));
    await explorer.expectText(".banner [role=alert]", /another program/);
    await explorer.expectText(".cm-line", text.split("\n"));
  });
});
