// The extension's grammars, run by VS Code's own tokenizer, and its package.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { OnigScanner, OnigString, loadWASM } from "vscode-oniguruma";
import { Registry, parseRawGrammar } from "vscode-textmate";
import { ROOT, temporaryDirectory } from "./support";

interface Contributions {
  languages: { id: string }[];
  grammars: { language: string; scopeName: string; path: string }[];
}

const { languages, grammars } = (require("../package.json") as { contributes: Contributions }).contributes;

const registry = new Registry({
  onigLib: loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(() => ({
    createOnigScanner: (patterns) => new OnigScanner(patterns),
    createOnigString: (text) => new OnigString(text),
  })),
  loadGrammar: async (scope) => {
    const path = join(ROOT, grammars.find(({ scopeName }) => scopeName === scope)?.path ?? "");
    return parseRawGrammar(readFileSync(path, "utf8"), path);
  },
});

const SAMPLES: [language: string, line: string, kinds: string][] = [
  ["lox", "fun f() { return 1.5 or nil; } // if", "storage entity keyword constant keyword constant comment"],
  [
    "lox",
    "for (var x in in) break; print import; /* if",
    "keyword storage keyword keyword keyword comment comment",
  ],
  [
    "lox",
    "`${ {1: 2} } if` or",
    "string string string string string string string string string string string string keyword",
  ],
  [
    "kaleidoscope",
    "def f(x1) if x1 then .5 else 2 # if",
    "storage entity keyword keyword constant keyword constant comment",
  ],
  [
    "winzig",
    "var c: char; begin output('#') end # if",
    "storage support keyword support string keyword comment",
  ],
  ["fun", "proc main() [ print(true) ] # if", "storage entity entity constant comment"],
];

for (const [language, line, kinds] of SAMPLES) {
  test(`${language} is highlighted`, async () => {
    const tokens = (await registry.loadGrammar(`source.${language}`))?.tokenizeLine(line, null).tokens ?? [];
    assert.equal(tokens.flatMap(({ scopes }) => scopes[1]?.split(".")[0] ?? []).join(" "), kinds);
  });
}

test("each grammar's language is declared", () => {
  assert.deepEqual(
    languages.map(({ id }) => id),
    grammars.map(({ language }) => language),
  );
});

test("it packs to a .vsix with its code and grammars", () => {
  const vsix = join(temporaryDirectory, "brolga.vsix");
  execFileSync("npm", ["run", "package", "--", "--out", vsix], { cwd: ROOT });
  const archive = readFileSync(vsix, "latin1");
  for (const path of ["out/extension.js", ...grammars.map(({ path }) => path)]) {
    assert.ok(archive.includes(`extension/${path}`), path);
  }
});
