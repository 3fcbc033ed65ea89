// A program's output, and how its run ended.

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Termination } from "../protocol";

/** The browser lays out only the chunks that are on screen. */
const CHUNK_LINE_COUNT = 500;

interface Props {
  output: string;
  ending: Termination | null;
  /** Shown beside the heading. */
  children?: ComponentChildren;
}

function splitIntoChunks(text: string): string[] {
  const lines = text.split(/(?<=\n)/);
  return Array.from({ length: Math.ceil(lines.length / CHUNK_LINE_COUNT) }, (_, index) =>
    lines.slice(index * CHUNK_LINE_COUNT, (index + 1) * CHUNK_LINE_COUNT).join(""),
  );
}

export function Output({ output, ending, children }: Props): JSX.Element {
  const container = useRef<HTMLDivElement>(null);
  const chunks = useMemo(() => splitIntoChunks(output), [output]);
  useLayoutEffect(() => container.current?.scrollTo(0, container.current.scrollHeight), [output, ending]);
  return (
    <div class="output" ref={container} tabIndex={0} role="group" aria-label="Output">
      <h3>Output {children}</h3>
      <pre style={{ "--chunk-line-count": CHUNK_LINE_COUNT }}>
        {chunks.map((chunk) => (
          <span>{chunk}</span>
        ))}
      </pre>
      {ending && <p class={ending.is_failure ? "ending failure" : "ending"}>{ending.text}</p>}
    </div>
  );
}

export function saveOutput(output: string): void {
  const href = URL.createObjectURL(new Blob([output], { type: "text/plain;charset=utf-8" }));
  Object.assign(document.createElement("a"), { href, download: "output.txt" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
