// What the user types survives a reload, Back, a server restart and the pickers, or else the page warns.

import assert from "node:assert/strict";
import { once } from "node:events";
import { type TestContext, test } from "node:test";
import { Explorer } from "./explorer";
import { type Server, writeTemporaryFile, spawnServer } from "./harness";
import { browser, definePageTest, server } from "./suite";

const PROGRAM = 'print "<b>typed</b>";';

async function startServer(context: TestContext, ...options: string[]): Promise<Server> {
  const started = await spawnServer(...options);
  context.after(() => started.process.kill());
  return started;
}

async function stopServer({ process }: Server): Promise<void> {
  process.kill();
  await once(process, "exit");
}

async function typeDraft(explorer: Explorer): Promise<void> {
  await explorer.replaceSource(PROGRAM);
  await explorer.page.getByText("Standard input").click();
  await explorer.page.getByRole("textbox", { name: "Standard input" }).fill("12\n");
}

async function expectDraft(explorer: Explorer): Promise<void> {
  await explorer.expectText(".cm-line", [PROGRAM]);
  await explorer.expectText("[aria-label=Example] option:checked", ["Your program"]);
  assert.equal(await explorer.page.locator("textarea").inputValue(), "12\n");
}

/** Reloads the page, and returns true if it asked for confirmation first. */
async function reloadAndDetectWarning({ page }: Explorer): Promise<boolean> {
  let hasWarned = false;
  page.removeAllListeners("dialog");
  page.on("dialog", (dialog) => {
    hasWarned = dialog.type() === "beforeunload";
    void dialog.accept();
  });
  await page.reload();
  return hasWarned;
}

definePageTest("a draft survives a reload and Back, in its language", async (explorer) => {
  await explorer.selectOption("Language", "Fun");
  await typeDraft(explorer);
  await explorer.page.reload();
  await expectDraft(explorer);
  await explorer.page.goto("about:blank");
  await explorer.page.goBack();
  await expectDraft(explorer);
  await explorer.expectText("[aria-label=Language] option:checked", ["Fun"]);
});

definePageTest("a draft survives picking an example and then another language", async (explorer) => {
  await typeDraft(explorer);
  await explorer.selectOption("Example", "Closures");
  await explorer.selectOption("Language", "Fun");
  await explorer.selectOption("Language", "Lox");
  await explorer.selectOption("Example", "Your program");
  await explorer.editor.press("ControlOrMeta+z");
  await expectDraft(explorer);
});

definePageTest(
  "editing an example keeps the earlier draft, and emptying a draft deletes it",
  async (explorer) => {
    await explorer.replaceSource("print 1;");
    await explorer.selectOption("Example", "Closures");
    await explorer.replaceSource("print 2;");
    await explorer.selectOption("Example", "Earlier: print 1;");
    await explorer.expectText(".cm-line", ["print 1;"]);
    await explorer.editor.press("ControlOrMeta+a");
    await explorer.editor.press("Delete");
    await explorer.page.reload();
    await explorer.expectText(".cm-line", ["print 2;"]);
    await explorer.expectText("[aria-label=Example] option:not([hidden])", /^Your program\nFibonacci/);
  },
);

test("two tabs that edit one draft keep both versions", async (context) => {
  const profile = await browser.newContext();
  context.after(() => profile.close());
  await Explorer.withPage(profile, server.url, async (first) => {
    await first.replaceSource("print 0;");
    await Explorer.withPage(profile, server.url, async (second) => {
      await second.expectText(".cm-line", ["print 0;"]);
      await second.replaceSource("print 2;");
    });
    await first.replaceSource("print 1;");
    await first.page.reload();
    await first.expectText("[aria-label=Example] option:not([hidden])", /^Your program\nEarlier: print 2;\n/);
    await first.expectText(".cm-line", ["print 1;"]);
  });
});

test("a tab keeps its program over a reload, after another tab has edited that draft", async (context) => {
  const profile = await browser.newContext();
  context.after(() => profile.close());
  await Explorer.withPage(profile, server.url, async (first) => {
    await first.replaceSource("print 0;");
    await first.checkRadio("MIR");
    await Explorer.withPage(profile, server.url, async (second) => {
      await second.replaceSource("print 2;");
      await second.checkRadio("-O", "Tokens");
      await first.expectText(".row", /const 0\.0/);
      for (const [tab, text] of [
        [first, "print 0;"],
        [second, "print 2;"],
        [first, "print 0;"],
      ] as const) {
        await tab.page.reload();
        await tab.expectText(".cm-line", [text]);
      }
      await first.expectText(
        "[aria-label=Example] option:not([hidden])",
        /^Your program\nEarlier: print 2;\nFib/,
      );
    });
  });
});

test("a draft survives a restart of the server, and does not hide a file", async (context) => {
  const firstServer = await startServer(context);
  await Explorer.withPage(browser, firstServer.url, async (explorer) => {
    await explorer.selectOption("Language", "Fun");
    await typeDraft(explorer);
    assert.equal(await reloadAndDetectWarning(explorer), false, "another process has the default port");
    await stopServer(firstServer);

    const secondServer = await startServer(context);
    await explorer.page.goto(secondServer.url.href);
    await expectDraft(explorer);
    await stopServer(secondServer);

    await explorer.page.goto(
      (await startServer(context, writeTemporaryFile("a.fun", "proc main() []"))).url.href,
    );
    await explorer.expectText(".cm-line", ["proc main() []"]);
    await explorer.selectOption("Example", "Your program");
    await expectDraft(explorer);
  });
});

test("the page warns before leaving if the default port was taken", async (context) => {
  await startServer(context);
  await Explorer.withPage(browser, (await startServer(context)).url, async (explorer) => {
    await explorer.editor.click();
    assert.equal(await reloadAndDetectWarning(explorer), false);
    await typeDraft(explorer);
    assert.equal(await reloadAndDetectWarning(explorer), true);
    await expectDraft(explorer);
  });
});

test("the page warns before leaving if storage is full", async (context) => {
  await Explorer.withPage(browser, (await startServer(context)).url, async (explorer) => {
    await explorer.page.evaluate(() => {
      for (let length = 1 << 23; length > 0; length >>= 1) {
        try {
          localStorage.setItem(String(length), "x".repeat(length));
        } catch {
          // The quota has less than `length` left.
        }
      }
    });
    await typeDraft(explorer);
    await explorer.selectOption("Example", "Closures");
    await explorer.selectOption("Example", "Your program");
    await expectDraft(explorer);
    assert.equal(await reloadAndDetectWarning(explorer), true);
  });
});
