// Writes the page as one HTML file, in which `{{opening}}` stands for the initial state. Usage: node bundle.js OUT

import { createHash } from "node:crypto";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { argv } from "node:process";
import { build } from "esbuild";

const { outputFiles, metafile } = await build({
  entryPoints: ["src/main.tsx", "src/styles/page.css"],
  outdir: "unwritten",
  write: false,
  bundle: true,
  minify: true,
  metafile: true,
  legalComments: "none",
  target: "es2023",
  loader: { ".lox": "text", ".fun": "text", ".k": "text", ".wz": "text", ".svg": "dataurl" },
});

/** @type {(extension: string) => string} */
const getOutputText = (extension) => outputFiles.find((file) => file.path.endsWith(extension))?.text ?? "";

/**
 * Returns the licences of the bundled libraries, which an exported page redistributes.
 * @returns {string}
 */
function collectLicences() {
  const packageDirectories = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const notices = [...new Set(packageDirectories)].sort().map((directory) => {
    const files = readdirSync(directory).filter((name) => /^licen[cs]e/i.test(name));
    const texts = files.map((name) => readFileSync(`${directory}/${name}`, "utf8"));
    return [directory.replace(/.*node_modules\//, ""), ...texts].join("\n\n");
  });
  return notices.join("\n\n").replaceAll("--", "- -");
}

const script = getOutputText(".js");
const hash = createHash("sha256").update(script).digest("base64");
const policy = `default-src 'none'; script-src 'sha256-${hash}' 'wasm-unsafe-eval'; worker-src 'self'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'`;

writeFileSync(
  argv[2] ?? "page.html",
  `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Brolga explorer</title>
<link rel="icon" href="data:image/svg+xml;base64,${readFileSync("src/styles/logo.svg", "base64")}">
<style>${getOutputText(".css")}</style>
<body>
<noscript>The explorer needs JavaScript.</noscript>
<script id="opening" type="application/json">{{opening}}</script>
<script>${script}</script>
<!-- This page includes the following libraries.

${collectLicences()}
-->
`,
);
