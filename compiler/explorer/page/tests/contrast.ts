// Measures the contrast of the text that a page displays, as WCAG 2 defines it.

import type { Page } from "playwright-core";

type Colour = [red: number, green: number, blue: number, alpha: number];

interface TextSample {
  description: string;
  foreground: Colour;
  /** From the page's background up to the text's own. */
  backgrounds: Colour[];
}

/** Runs in the page. Omits the text of disabled controls, which WCAG exempts. */
function collectSamples(): TextSample[] {
  const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const samples = [];
  while (context && walker.nextNode()) {
    const text = walker.currentNode as Text;
    const element = text.parentElement?.closest("select") ?? text.parentElement;
    if (
      !element?.checkVisibility({ visibilityProperty: true }) ||
      !text.data.trim() ||
      element.closest(":disabled")
    )
      continue;
    const ancestors = [];
    for (let ancestor: Element | null = element; ancestor; ancestor = ancestor.parentElement)
      ancestors.unshift(ancestor);
    // In a drawing, the background of text is the rectangle of each group that contains it.
    const backgrounds = ancestors.map((ancestor) => {
      const rectangle = ancestor.querySelector(":scope > rect");
      return rectangle ? getComputedStyle(rectangle).fill : getComputedStyle(ancestor).backgroundColor;
    });
    const block = element.closest(".canvas")?.querySelector(".block");
    if (block)
      backgrounds.splice(
        ancestors.findIndex((ancestor) => ancestor.matches("svg")),
        0,
        getComputedStyle(block).fill,
      );
    const style = getComputedStyle(element);
    const [foreground = [0, 0, 0, 0] as Colour, ...layers] = [
      element instanceof SVGElement ? style.fill : style.color,
      ...backgrounds,
    ].map((colour) => {
      context.clearRect(0, 0, 1, 1);
      context.fillStyle = colour === "currentcolor" ? style.color : colour;
      context.fillRect(0, 0, 1, 1);
      return [...context.getImageData(0, 0, 1, 1).data].map((channel) => channel / 255) as Colour;
    });
    for (const ancestor of ancestors) foreground[3] *= Number(getComputedStyle(ancestor).opacity);
    const classes = ancestors
      .slice(-3)
      .map((ancestor) => ancestor.getAttribute("class") ?? ancestor.localName);
    samples.push({ description: classes.join(" > "), foreground, backgrounds: layers });
  }
  return samples;
}

function blendColours(below: Colour, above: Colour): Colour {
  return below.map((channel, index) => channel + ((above[index] ?? 0) - channel) * above[3]) as Colour;
}

function computeLuminance(colour: Colour): number {
  const [red, green, blue] = colour.map((channel) =>
    channel <= 0.04045 ? channel / 12.92 : ((channel + 0.055) / 1.055) ** 2.4,
  ) as Colour;
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/** Returns the contrast ratio of each visible text node of `page`. */
export async function measureContrast(page: Page): Promise<{ description: string; ratio: number }[]> {
  return (await page.evaluate(collectSamples)).map(({ description, foreground, backgrounds }) => {
    const background = backgrounds.reduce(blendColours);
    const luminances = [background, blendColours(background, foreground)].map(computeLuminance);
    return { description, ratio: (Math.max(...luminances) + 0.05) / (Math.min(...luminances) + 0.05) };
  });
}
