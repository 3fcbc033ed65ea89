// Serves the static site that `$BROLGA_SITE` holds, under a path prefix and as a plain file server would.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";

const PREFIX = "/course/tools/";

/** Returns the contents of the site's files, by name. */
export function readSiteFiles(): Map<string, Buffer> {
  const directory = process.env.BROLGA_SITE;
  assert(directory, "set BROLGA_SITE to the directory that compiler/explorer/build-site wrote");
  return new Map(readdirSync(directory).map((name) => [name, readFileSync(join(directory, name))]));
}

export async function serveSite(): Promise<URL> {
  const files = readSiteFiles();
  const server = createServer(({ url = "" }, response) => {
    const name = url === PREFIX ? "index.html" : url.replace(PREFIX, "");
    const type = { html: "text/html", js: "text/javascript" }[name.split(".").at(-1) ?? ""];
    response.writeHead(files.has(name) ? 200 : 404, { "content-type": type ?? "application/octet-stream" });
    response.end(files.get(name));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return new URL(PREFIX, `http://127.0.0.1:${(server.address() as AddressInfo).port}`);
}
