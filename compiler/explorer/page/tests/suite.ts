// One server, one site and one browser for the tests of a file.

import { after, test } from "node:test";
import { Explorer } from "./explorer";
import { launchBrowser, spawnServer } from "./harness";
import { serveSite } from "./site";

export const [server, siteUrl, browser] = await Promise.all([
  spawnServer("--port", "0"),
  serveSite(),
  launchBrowser(),
]);

after(async () => {
  server.process.kill();
  await browser.close();
});

/** Defines a test for the server's page, and one for the site's. */
export function definePageTest(name: string, callback: (explorer: Explorer) => Promise<void>): void {
  for (const [host, url] of Object.entries({ server: server.url, site: siteUrl })) {
    test(`${name} (${host})`, () => Explorer.withPage(browser, url, callback));
  }
}
