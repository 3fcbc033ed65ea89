// Times each pane from a key's press to the frame that shows its result, and a step back in a long run.
// Usage: BROLGA=PATH npm run latency, or BROLGA_SITE=DIRECTORY npm run latency for the site

import { Explorer } from "../tests/explorer";
import { launchBrowser, spawnServer } from "../tests/harness";
import { generateProgram } from "../tests/programs";
import { serveSite } from "../tests/site";

const PANES = [
  ["Tokens"],
  ["Syntax tree"],
  ["MIR"],
  ["MIR", "Graph"],
  ["MIR", "Passes"],
  ["Cranelift IR"],
  ["Machine code"],
  ["Debug info"],
];
const SAMPLE_COUNT = 9;

/** Types an invalid character, and returns the milliseconds from deleting it to the next rendered result. */
async function measureKeyLatency({ page }: Explorer): Promise<number> {
  await page.keyboard.press("@");
  await page.locator(".pane .empty", { hasText: "error" }).waitFor();
  const timing = await page.evaluateHandle(() => ({
    elapsed: new Promise<number>((resolve) => {
      addEventListener(
        "keydown",
        ({ timeStamp }) => {
          const observer = new MutationObserver(() => {
            if (!document.querySelector(".content > .view:not([inert])")) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
          });
          observer.observe(document.body, { childList: true, subtree: true });
        },
        { once: true, capture: true },
      );
    }),
  }));
  await page.keyboard.press("Backspace");
  return timing.evaluate(({ elapsed }) => elapsed);
}

/** Returns the most milliseconds that a step back takes, at several steps of a run of over a million. */
async function measureStepBack(explorer: Explorer): Promise<number> {
  await explorer.replaceSource(
    "class Node { init(next) { this.next = next; } }\nvar head;\nfor (var i = 0; i < 150000; i = i + 1) head = Node(head);",
  );
  await explorer.clickButton("Last step");
  await explorer.expectText(".ending", /finished/);
  const times = [];
  for (let step = 1_000_000; step > 100_000; step -= 99_991) {
    await explorer.page.getByRole("slider").fill(String(step));
    await explorer.expectText(".position", new RegExp(`^Step ${step.toLocaleString("en")} `));
    const measureClick = (button: HTMLElement): Promise<number> =>
      new Promise((resolve) => {
        const startTime = performance.now();
        new MutationObserver(() =>
          requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - startTime))),
        ).observe(document.querySelector(".position") ?? document, { characterData: true, subtree: true });
        button.click();
      });
    times.push(await explorer.page.getByRole("button", { name: "Step back" }).evaluate(measureClick));
  }
  return Math.round(Math.max(...times));
}

const server = process.env.BROLGA_SITE ? undefined : await spawnServer();
const [url, browser] = await Promise.all([server?.url ?? serveSite(), launchBrowser()]);
const medians: Record<string, Record<string, number | undefined>> = {};
for (const lineCount of [200, 2000]) {
  await Explorer.withPage(browser, url, async (explorer) => {
    await explorer.replaceSource(generateProgram(lineCount));
    for (const pane of PANES) {
      for (const level of ["-O0", "-O"]) {
        await explorer.checkRadio(level, ...pane);
        await explorer.editor.focus();
        const times = [];
        while (times.length < SAMPLE_COUNT) times.push(Math.round(await measureKeyLatency(explorer)));
        (medians[pane.join(": ")] ??= {})[`${lineCount} lines ${level}`] = times.sort((a, b) => a - b)[
          SAMPLE_COUNT >> 1
        ];
      }
    }
  });
}
console.log("Median milliseconds");
console.table(medians);
await Explorer.withPage(browser, url, async (explorer) => {
  console.log(`A step back takes at most ${await measureStepBack(explorer)} ms`);
});
await browser.close();
server?.process.kill();
