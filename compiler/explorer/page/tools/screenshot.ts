// Takes the picture that the documentation shows. Usage: npm run screenshot

import { resolve } from "node:path";
import { Explorer } from "../tests/explorer";
import { launchBrowser, spawnServer } from "../tests/harness";

const [server, browser] = await Promise.all([spawnServer(), launchBrowser()]);
await Explorer.withPage(browser, server.url, async (explorer) => {
  await explorer.page.setViewportSize({ width: 1440, height: 900 });
  await explorer.selectOption("Example", "Linked list");
  await explorer.checkRadio("-Og", "MIR");
  await explorer.clickButton("Compare", "Step forward");
  await explorer.page.getByRole("slider").fill("26");
  await explorer.expectText(".position", /^Step 26 of/);
  await explorer.clickButton("Step forward");
  await explorer.expectSourceHighlight("running", "list.next = done;");
  await explorer.hoverOverText("next;    list");
  await explorer.expectSourceHighlight("marked", "list.next");
  await explorer.page.screenshot({
    path: resolve(import.meta.dirname, "../../../../docs/images/explorer.png"),
  });
});
await browser.close();
server.process.kill();
