// Writes the static site. Usage: tsx tools/site.ts MODULE DIRECTORY

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import type { InitialState, LanguageOption, Request } from "../src/protocol";
import { createRequestHandler } from "../src/site/module";
import type { SiteFiles } from "../src/site/transport";

const [modulePath = "", directory = ""] = process.argv.slice(2);
const ASSET_NAME = /^brolga-[\da-f]{16}\.(wasm|js)$/;

/** Writes `content` under a name with its hash, so that a browser's cache never mixes two versions. */
function writeAsset(content: Uint8Array, extension: string): string {
  const name = `brolga-${createHash("sha256").update(content).digest("hex").slice(0, 16)}.${extension}`;
  writeFileSync(join(directory, name), content);
  return name;
}

const moduleBytes = readFileSync(modulePath);
const handleRequest = await createRequestHandler(await WebAssembly.compile(moduleBytes), Date.now);
const languages = JSON.parse(
  handleRequest(JSON.stringify({ ask: "languages" } satisfies Request)),
) as LanguageOption[];
const worker = await build({ entryPoints: ["src/site/worker.ts"], bundle: true, minify: true, write: false });

mkdirSync(directory, { recursive: true });
for (const name of readdirSync(directory).filter((name) => ASSET_NAME.test(name)))
  rmSync(join(directory, name));
const state: InitialState & { site: SiteFiles } = {
  languages,
  language: null,
  is_port_stable: true,
  document: null,
  answers: null,
  site: {
    module: writeAsset(moduleBytes, "wasm"),
    worker: writeAsset(Buffer.concat(worker.outputFiles.map((file) => file.contents)), "js"),
  },
};
const pagePath = join(directory, "index.html");
execFileSync(process.execPath, ["bundle.js", pagePath], { stdio: "inherit" });
writeFileSync(pagePath, readFileSync(pagePath, "utf8").replace("{{opening}}", JSON.stringify(state)));
