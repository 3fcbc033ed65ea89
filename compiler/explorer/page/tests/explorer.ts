// The page object, which locates elements by ARIA role and name.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import type { Browser, BrowserContext, Locator, Page } from "playwright-core";

/** Only a failing test waits this long. */
const TIMEOUT_MS = 60_000;

/** Polls `read` until its result equals `expected`, or matches it if it is a RegExp. */
export async function waitUntilEqual(read: () => Promise<unknown>, expected: unknown): Promise<void> {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    const actual = await read();
    try {
      if (expected instanceof RegExp) assert.match(String(actual), expected);
      else assert.deepEqual(actual, expected);
      return;
    } catch (mismatch) {
      if (Date.now() > deadline) throw mismatch;
    }
    await setTimeout(25);
  }
}

export class Explorer {
  /** Uncaught exceptions, blocked scripts, and requests to anywhere but the page's own origin. */
  private readonly errors: string[] = [];

  private constructor(readonly page: Page) {}

  /** Opens `url`, runs `callback`, and asserts that the page recorded no `errors`. */
  static async withPage(
    browser: Browser | BrowserContext,
    url: URL,
    callback: (explorer: Explorer) => Promise<void>,
  ): Promise<void> {
    const page = await browser.newPage();
    await page.setViewportSize({ width: 1366, height: 768 });
    const explorer = new Explorer(page);
    page.setDefaultTimeout(TIMEOUT_MS);
    page.on("pageerror", (error) => explorer.errors.push(error.stack ?? error.message));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) explorer.errors.push(message.text());
    });
    page.on("request", (request) => {
      const isSameOrigin =
        url.protocol === "file:"
          ? request.url() === url.href
          : request.url().startsWith(new URL(".", url).href);
      if (!isSameOrigin) explorer.errors.push(request.url());
    });
    try {
      await page.goto(url.href);
      await callback(explorer);
      assert.deepEqual(explorer.errors, []);
    } finally {
      await page.close();
    }
  }

  get editor(): Locator {
    return this.page.getByRole("textbox", { name: "Source" });
  }

  /** Replaces the source with `text`, and waits for the compile response. */
  async replaceSource(text: string): Promise<void> {
    await this.editor.press("ControlOrMeta+a");
    await this.editor.evaluate((editor, text) => {
      // Firefox's constructor ignores `clipboardData`, and makes its own.
      const event = new ClipboardEvent("paste", {
        clipboardData: new DataTransfer(),
        bubbles: true,
        cancelable: true,
      });
      event.clipboardData?.setData("text/plain", text);
      editor.dispatchEvent(event);
    }, text);
    await this.page.locator("main[aria-busy=false]").waitFor();
  }

  async checkRadio(...names: string[]): Promise<void> {
    for (const name of names) await this.page.getByRole("radio", { name, exact: true }).check();
  }

  async clickButton(...names: string[]): Promise<void> {
    for (const name of names) await this.page.getByRole("button", { name, exact: true }).click();
  }

  async pressKeys(...keys: string[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  getPane(position: "First" | "Second"): Locator {
    return this.page.getByRole("region", { name: `${position} pane` });
  }

  /** Returns the texts of the rows in the viewport of the first listing. */
  readVisibleRows(): Promise<string[]> {
    return this.page
      .getByRole("listbox")
      .first()
      .evaluate((list) => {
        const { top, bottom } = list.getBoundingClientRect();
        return [...list.querySelectorAll("[role=option]")]
          .filter(
            (row) => row.getBoundingClientRect().top >= top && row.getBoundingClientRect().bottom <= bottom,
          )
          .map((row) => row.textContent);
      });
  }

  async selectOption(name: string, label: string, scope: Page | Locator = this.page): Promise<void> {
    await scope.getByRole("combobox", { name }).selectOption({ label });
  }

  /** Waits until the texts of the elements that `selector` finds are `expected`, or match it as lines. */
  async expectText(selector: string, expected: string[] | RegExp): Promise<void> {
    const read = async (): Promise<string[] | string> => {
      const texts = await this.page.locator(selector).allTextContents();
      return expected instanceof RegExp ? texts.join("\n") : texts;
    };
    await waitUntilEqual(read, expected);
  }

  /** Waits until the editor's text with class `mark` equals `text`. */
  async expectSourceHighlight(mark: "marked" | "running", text: string): Promise<void> {
    await waitUntilEqual(
      async () => (await this.page.locator(`.editor .${mark}`).allTextContents()).join(""),
      text,
    );
  }

  /** Moves the pointer to the first character of `text` in the editor. */
  async hoverOverText(text: string): Promise<void> {
    const { x, y } = await this.editor.evaluate((editor, text) => {
      let offset = editor.textContent.indexOf(text);
      const walker = document.createTreeWalker(editor, NodeFilter.SHOW_TEXT);
      while (walker.nextNode() && offset >= (walker.currentNode as Text).length)
        offset -= (walker.currentNode as Text).length;
      const range = new Range();
      range.setStart(walker.currentNode, offset);
      range.setEnd(walker.currentNode, offset + 1);
      const box = range.getBoundingClientRect();
      return { x: box.x + box.width / 3, y: box.y + box.height / 2 };
    }, text);
    await this.page.mouse.move(x, y);
  }

  async clickText(text: string): Promise<void> {
    await this.hoverOverText(text);
    await this.page.mouse.down();
    await this.page.mouse.up();
  }
}
