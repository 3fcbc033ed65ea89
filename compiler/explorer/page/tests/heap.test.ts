// The diagram of the stack and the heap.

import assert from "node:assert/strict";
import type { Explorer } from "./explorer";
import { definePageTest } from "./suite";

const NODE = "class Node { init(value, next) { this.value = value; this.next = next; } }\n";

/** Calls `callback` at each step of the current program. */
async function visitSteps(explorer: Explorer, callback: () => Promise<void>): Promise<void> {
  await explorer.clickButton("Step forward");
  await explorer.expectText(".position", /^Step 1 of/);
  const slider = explorer.page.getByRole("slider");
  const last = Number(await slider.getAttribute("max"));
  for (let step = 1; step <= last; step++) {
    await slider.fill(String(step));
    await explorer.expectText(".position", [`Step ${step} of ${last}`]);
    await callback();
  }
}

/** Returns the texts that an arrow crosses. */
function findCrossedTexts({ page }: Explorer): Promise<string[]> {
  return page.locator(".memory svg").evaluate((svg) => {
    const origin = svg.getBoundingClientRect();
    const points = [...svg.querySelectorAll<SVGPathElement>(".arrow")].flatMap((arrow) =>
      Array.from({ length: arrow.getTotalLength() / 4 }, (_, index) => arrow.getPointAtLength(index * 4)),
    );
    return [...svg.querySelectorAll("text")]
      .filter((text) => {
        const { left, right, top, bottom } = text.getBoundingClientRect();
        return points.some(
          ({ x, y }) =>
            left < x + origin.x && x + origin.x < right && top < y + origin.y && y + origin.y < bottom,
        );
      })
      .map((text) => text.textContent);
  });
}

definePageTest("boxes keep their positions while a list is built and reversed", async (explorer) => {
  await explorer.selectOption("Example", "Linked list");
  const positions = new Map<string, string | null>();
  await visitSteps(explorer, async () => {
    for (const box of await explorer.page.locator(".panel.object").all()) {
      const [title, position] = [
        await box.locator(".title").textContent(),
        await box.getAttribute("transform"),
      ];
      assert.equal(position, positions.get(String(title)) ?? position, String(title));
      positions.set(String(title), position);
    }
    assert.deepEqual(await findCrossedTexts(explorer), []);
  });
  assert(positions.size >= 3);
});

definePageTest("arrows cross no text, and boxes do not overlap, in a tangled heap", async (explorer) => {
  await explorer.replaceSource(`${NODE}var all = [];
for (var i = 0; i < 14; i += 1) all.append(Node(i % 3 == 0 ? [i, all] : "text", nil));
for (var i = 0; i < 14; i += 1) all[i].next = all[(i * 5 + 2) % 14];`);
  await explorer.clickButton("Last step");
  await explorer.expectText(".ending", /finished/);
  const slider = explorer.page.getByRole("slider");
  const last = Number(await slider.inputValue());
  for (const step of [last, 20, 50, 35, last - 10, last]) {
    await slider.fill(String(step));
    await explorer.expectText(".position", [`Step ${step} of ${last}`]);
    assert.deepEqual(await findCrossedTexts(explorer), []);
    const overlapCount = await explorer.page.locator(".panel > rect").evaluateAll((rectangles) => {
      const boxes = rectangles.map((rectangle) => rectangle.getBoundingClientRect());
      return boxes.filter((first) =>
        boxes.some(
          (second) =>
            first !== second &&
            first.left < second.right &&
            second.left < first.right &&
            first.top < second.bottom &&
            second.top < first.bottom,
        ),
      ).length;
    });
    assert.equal(overlapCount, 0);
  }
  assert((await explorer.page.locator(".memory .arrow").count()) > 30);
});

definePageTest("a step highlights what it changed, forwards and backwards", async (explorer) => {
  await explorer.replaceSource(`${NODE}var a = Node(1, nil);\nvar b = 5;\na.value = 2;\nb = [];\nprint b;`);
  await explorer.clickButton("Last step");
  await explorer.expectText(".ending", /finished/);
  await explorer.clickButton("Step back");
  await explorer.expectSourceHighlight("running", "print b;");
  await explorer.expectText(".changed", []);
  await explorer.clickButton("Step back");
  await explorer.expectText(".changed", ["b5"]);
  await explorer.clickButton("Step back");
  await explorer.expectText(".changed", ["value1"]);
  await explorer.clickButton("Step forward");
  await explorer.expectText(".changed", ["value2"]);
  await explorer.clickButton("Step forward");
  await explorer.expectText(".changed, .created", ["blist#2", "list#2"]);
});

definePageTest(
  "a reference names its target, and pointing shows it, or a string's full value",
  async (explorer) => {
    const text = `<b>${"long ".repeat(30)}end`;
    await explorer.replaceSource(`${NODE}var head = Node("${text}", Node(2, nil));`);
    await explorer.clickButton("Last step");
    await explorer.expectText(".frame .slot:has(circle)", /^headNode#\d$/);
    const reference = explorer.page.locator(".object .slot:has(circle)");
    await reference.hover();
    const target = await reference.locator("text").last().textContent();
    await explorer.expectText(".target text", [String(target), "value", "2", "next", "nil"]);
    await explorer.expectText("[role=tooltip]", []);
    await explorer.page.locator(".slot", { hasText: "long" }).hover();
    await explorer.expectText("[role=tooltip]", [`value "${text}"`]);
  },
);
