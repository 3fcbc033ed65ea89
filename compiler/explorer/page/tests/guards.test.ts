// Every request here goes to a server that the test itself has started.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { type IncomingMessage, createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { waitUntilEqual } from "./explorer";
import { runBrolga, spawnServer } from "./harness";
import { browser, definePageTest, server } from "./suite";

const { port, search } = server.url;
const buildCompileRequest = (text: string, language = "lox"): string =>
  JSON.stringify({ ask: "phases", program: { language, text }, level: "O0", phases: ["tokens"] });

/** Returns the response's status and body. Sends a POST if `body` is given, else a GET. */
async function sendRequest(
  path: string,
  headers: Record<string, string> = {},
  body?: string,
): Promise<string> {
  const clientRequest = request({
    host: "127.0.0.1",
    port,
    path,
    headers,
    method: body ? "POST" : "GET",
    agent: false,
  });
  const [response] = (await once(clientRequest.end(body), "response")) as [IncomingMessage];
  return `${response.statusCode ?? 0} ${await text(response)}`;
}

test("it listens on the loopback interface only", () => {
  const suffix = `:${Number(port).toString(16).toUpperCase().padStart(4, "0")}`;
  const sockets = readFileSync("/proc/self/net/tcp", "utf8")
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
  const listening = sockets.filter(([, local, , state]) => local?.endsWith(suffix) && state === "0A");
  assert.deepEqual(
    listening.map(([, local]) => local),
    [`0100007F${suffix}`],
  );
});

test("every request needs the token, which is new each time", async (context) => {
  const other = await spawnServer();
  context.after(() => other.process.kill());
  assert.match(search, /^\?token=[\da-f]{32}$/);
  assert.match(await sendRequest(`/${search}`), /^200 <!doctype/);
  assert.match(await sendRequest(`/ask${search}`, {}, buildCompileRequest("1;")), /^200 .*Number/);
  for (const query of ["", "?token=", search.slice(0, -1), `${search}0`, other.url.search]) {
    assert.match(await sendRequest(`/${query}`), /^403 the token/);
    assert.match(await sendRequest(`/elsewhere${query}`), /^403 the token/);
    assert.match(await sendRequest(`/ask${query}`, {}, buildCompileRequest("1;")), /^403 the token/);
  }
});

test("the Host and Origin must be its own", async () => {
  assert.match(
    await sendRequest(`/${search}`, { host: `localhost:${port}`, origin: `http://localhost:${port}` }),
    /^200/,
  );
  for (const host of [`other.invalid:${port}`, `127.0.0.1.other.invalid:${port}`, "127.0.0.1"]) {
    assert.match(await sendRequest(`/${search}`, { host }), /^403 the Host/);
  }
  for (const origin of ["http://other.invalid", "null", "http://127.0.0.1", `https://127.0.0.1:${port}`]) {
    assert.match(
      await sendRequest(`/ask${search}`, { origin }, buildCompileRequest("1;")),
      /^403 .*another site/,
    );
  }
});

test("another site's page is refused, even with the token", async (context) => {
  const site = createServer((_, response) => response.end("another site")).listen(0, "127.0.0.1");
  context.after(() => site.close());
  await once(site, "listening");
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${(site.address() as AddressInfo).port}/`);
  const url = `${server.url.origin}/ask${search}`;
  const responsePromise = page.waitForResponse(url);
  await page.evaluate(
    ({ url, body }) => void fetch(url, { method: "POST", mode: "no-cors", body }).catch(console.info),
    { url, body: buildCompileRequest("1;") },
  );
  assert.equal((await responsePromise).status(), 403);
  await page.close();
});

test("an oversized or malformed request gets an error message", async () => {
  const postBody = (body: string): Promise<string> => sendRequest(`/ask${search}`, {}, body);
  assert.match(await postBody(" ".repeat((4 << 20) + 1)), /^413 .*larger than 4 MiB/);
  assert.match(await postBody(buildCompileRequest(" ".repeat((1 << 20) + 1))), /^422 .*up to 1024 KiB/);
  assert.match(await postBody("{"), /^400 malformed request/);
  assert.match(await postBody(buildCompileRequest("", "cobol")), /^422 there is no language named 'cobol'/);
});

definePageTest("programs cannot call C", async (explorer) => {
  assert.equal(runBrolga("explore", "--link", "libm.so.6").status, 64);
  await explorer.selectOption("Language", "Kaleidoscope");
  await explorer.replaceSource("extern getpid();\ngetpid();");
  await explorer.expectText(".problems button", /getpid/);
});

test("a port that is taken is an error", () => {
  const { status, stderr } = runBrolga("explore", "--no-open", "--port", port);
  assert.equal(status, 74);
  assert.match(stderr, new RegExp(`^error: cannot listen on port ${port}: `));
});

test("a program's process has resource limits, and exits with the server", async () => {
  const testServer = await spawnServer();
  const run = { program: { language: "lox", text: "print 1;" }, input: "" };
  await fetch(`${testServer.url.origin}/ask${testServer.url.search}`, {
    method: "POST",
    body: JSON.stringify({ ask: "moment", run, grain: "statement", target: { step: 1 } }),
  });
  const pid = testServer.process.pid ?? 0;
  const worker = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim();
  assert.match(readFileSync(`/proc/${worker}/limits`, "utf8"), /Max address space +\d+/);
  testServer.process.kill("SIGKILL");
  // A process that has ended has no command line, whether or not it has been reaped.
  await waitUntilEqual(() => readFile(`/proc/${worker}/cmdline`, "utf8").catch(() => ""), "");
});
