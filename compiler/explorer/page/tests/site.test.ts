// The static site's files, and its compiler beside the native one.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import type { CompileResponse, LanguageOption, Request, RunResponse } from "../src/protocol";
import { createRequestHandler } from "../src/site/module";
import { Explorer } from "./explorer";
import { EXAMPLES, runBrolga, runBrolgaWithInput, writeTemporaryFile } from "./harness";
import { readSiteFiles } from "./site";
import { browser, siteUrl } from "./suite";

const INPUT = "12\n18\n";
const files = readSiteFiles();
const moduleBytes = [...files].find(([name]) => name.endsWith(".wasm"))?.[1];
assert(moduleBytes);
// The clock stands still, so that no run is cut on a slow machine.
const handleRequest = await createRequestHandler(
  await WebAssembly.compile(new Uint8Array(moduleBytes)),
  () => 0,
);
const sendRequest = (request: Request): unknown => JSON.parse(handleRequest(JSON.stringify(request)));
const languages = sendRequest({ ask: "languages" }) as LanguageOption[];

test("the site takes at most 3 MB in gzip", () => {
  assert([...files.values()].reduce((sum, content) => sum + gzipSync(content).length, 0) <= 3_000_000);
});

for (const directory of [resolve(import.meta.dirname, "../examples"), EXAMPLES]) {
  for (const name of readdirSync(directory)) {
    const language = languages.find(({ extension }) => extname(name) === `.${extension}`)?.name;
    if (!language) continue;
    test(`the site's phases and output for ${name} equal those of emit and run`, () => {
      const program = { language, text: readFileSync(join(directory, name), "utf8") };
      const path = writeTemporaryFile(`program${extname(name)}`, program.text);
      const phases = ["tokens", "ast", "mir", "clif", "asm", "dwarf"] as const;
      for (const level of ["O0", "Og", "O"] as const) {
        const response = sendRequest({
          ask: "phases",
          program,
          level,
          phases: [...phases],
        }) as CompileResponse;
        for (const phase of phases) {
          const expected: unknown = JSON.parse(runBrolga("emit", phase, "--json", `-${level}`, path).stdout);
          assert.deepEqual(response.phases[phase], expected, `${phase} at -${level}`);
        }
      }
      const { output, cut } = sendRequest({ ask: "run", program, input: INPUT }) as RunResponse;
      const expected = runBrolgaWithInput(INPUT, "run", path).stdout.replace(/(?<=^Seconds:\n).*/m, "0");
      assert.deepEqual({ output, cut }, { output: expected, cut: null });
    });
  }
}

test("a program that is too deep for the browser gets a message, and leaves the page working", async () => {
  await Explorer.withPage(browser, siteUrl, async (explorer) => {
    await explorer.replaceSource(`print ${"1 + ".repeat(90000)}1;`);
    await explorer.expectText("[role=alert]", /nested too deeply|more memory/);
    await explorer.replaceSource("print 42;");
    await explorer.expectText(".node text", ["Script", "Print", "Number 42"]);
  });
});
