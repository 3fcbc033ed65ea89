// A handle between two panels that resizes one of them.

import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const [MIN_PERCENT, MAX_PERCENT, KEY_STEP_PERCENT] = [15, 85, 3];

const AXES = {
  x: { size: "width", coordinate: "clientX", keys: ["ArrowLeft", "ArrowRight"], orientation: "vertical" },
  y: { size: "height", coordinate: "clientY", keys: ["ArrowUp", "ArrowDown"], orientation: "horizontal" },
} as const;

interface Props {
  label: string;
  axis: keyof typeof AXES;
  /** The sibling whose CSS property `--size` is set, to a percentage of its parent. */
  target: "previous" | "next";
}

export function Splitter({ label, axis, target }: Props): JSX.Element {
  const { size, coordinate, keys, orientation } = AXES[axis];
  const sign = target === "previous" ? 1 : -1;
  const handle = useRef<HTMLDivElement>(null);
  const dragStart = useRef({ coordinate: 0, percent: 0 });
  const [percent, setPercent] = useState<number>();

  const getPanel = (): HTMLElement => handle.current?.[`${target}ElementSibling`] as HTMLElement;
  const toPercent = (pixels: number): number =>
    (100 * pixels) / (getPanel().parentElement?.getBoundingClientRect()[size] ?? 1);
  const measurePercent = (): number => toPercent(getPanel().getBoundingClientRect()[size]);
  const resizePanel = (requestedPercent: number): void => {
    const clamped = Math.max(MIN_PERCENT, Math.min(MAX_PERCENT, requestedPercent));
    getPanel().style.setProperty("--size", `${clamped}%`);
    setPercent(clamped);
  };
  useLayoutEffect(() => setPercent(measurePercent()), []);

  return (
    <div
      ref={handle}
      class="splitter"
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation={orientation}
      aria-valuenow={Math.round(percent ?? 0)}
      onFocus={() => setPercent(measurePercent())}
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        dragStart.current = { coordinate: event[coordinate], percent: measurePercent() };
      }}
      onPointerMove={(event) => {
        const start = dragStart.current;
        if (event.currentTarget.hasPointerCapture(event.pointerId))
          resizePanel(start.percent + sign * toPercent(event[coordinate] - start.coordinate));
      }}
      onKeyDown={(event) => {
        if (!keys.some((key) => key === event.key)) return;
        event.preventDefault();
        resizePanel(measurePercent() + (event.key === keys[0] ? -sign : sign) * KEY_STEP_PERCENT);
      }}
    />
  );
}
