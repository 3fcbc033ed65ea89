// An SVG canvas with panning and zooming.

import { signal } from "@preact/signals";
import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import type { ComponentChildren, JSX, RefObject } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { hoveredSpan } from "../linking";
import { IconButton } from "./Icon";
import { type Direction, OffscreenMarks } from "./OffscreenMarks";

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

const MARGIN = 20;
const ZOOM_STEP = 1.3;
const PAN_STEP = 60;
/** Below this scale, text is too small to read. */
const MIN_LEGIBLE_SCALE = 0.8;

export class Camera {
  private readonly zoom = zoom<SVGSVGElement, unknown>().scaleExtent([0.02, 3]);
  private readonly transform = signal(zoomIdentity);

  constructor(readonly svg: RefObject<SVGSVGElement | null>) {}

  attach(): void {
    if (!this.svg.current) return;
    const svg = select(this.svg.current);
    this.zoom.on("zoom", ({ transform }: D3ZoomEvent<SVGSVGElement, unknown>) => {
      svg.select("g").attr("transform", transform.toString());
      this.transform.value = transform;
    });
    svg.call(this.zoom).on("dblclick.zoom", null);
  }

  scale(factor: number): void {
    if (this.svg.current) this.zoom.scaleBy(select(this.svg.current), factor);
  }

  pan(x: number, y: number): void {
    const svg = this.svg.current;
    if (svg) this.zoom.translateBy(select(svg), x / zoomTransform(svg).k, y / zoomTransform(svg).k);
  }

  /** Fits `box` in the viewport. If that needs a scale below `minScale`, shows its top left corner. */
  fit(box: Box, minScale = MIN_LEGIBLE_SCALE): void {
    const svg = this.svg.current;
    if (!svg) return;
    const [width, height] = [svg.clientWidth - 2 * MARGIN, svg.clientHeight - 2 * MARGIN];
    const scale = Math.max(minScale, Math.min(1, width / box.width, height / box.height));
    const computeTranslation = (viewportSize: number, from: number, size: number): number =>
      MARGIN + Math.max(0, viewportSize - size * scale) / 2 - from * scale;
    const view = zoomIdentity.translate(
      computeTranslation(width, box.x, box.width),
      computeTranslation(height, box.y, box.height),
    );
    this.zoom.transform(select(svg), view.scale(scale));
  }

  /** Returns undefined if any part of `box` is in the viewport. */
  getDirection({ x, y, width, height }: Box): Direction | undefined {
    const [svg, view] = [this.svg.current, this.transform.value];
    if (!svg) return undefined;
    if (view.applyY(y + height) < 0) return "above";
    if (view.applyY(y) > svg.clientHeight) return "below";
    if (view.applyX(x + width) < 0) return "left";
    return view.applyX(x) > svg.clientWidth ? "right" : undefined;
  }

  /** Centres `box` in each direction in which it is out of view. */
  reveal(box: Box): void {
    const svg = this.svg.current;
    if (!svg) return;
    const view = zoomTransform(svg);
    const computePanOffset = (from: number, size: number, viewportSize: number): number =>
      from >= 0 && from + size <= viewportSize ? 0 : Math.max(MARGIN, (viewportSize - size) / 2) - from;
    this.pan(
      computePanOffset(view.applyX(box.x), box.width * view.k, svg.clientWidth),
      computePanOffset(view.applyY(box.y), box.height * view.k, svg.clientHeight),
    );
  }
}

export function useCamera(): Camera {
  const svg = useRef<SVGSVGElement>(null);
  return useMemo(() => new Camera(svg), []);
}

interface Props {
  label: string;
  camera: Camera;
  bounds: Box;
  markedBoxes: Box[];
  /** Returns true if it handled `key`. */
  onKey: (key: string) => boolean;
  children: ComponentChildren;
}

/** A separate component, so that panning renders only the badges again. */
function OffscreenBoxes({ camera, markedBoxes }: Pick<Props, "camera" | "markedBoxes">): JSX.Element {
  return <OffscreenMarks directions={markedBoxes.map((box) => camera.getDirection(box))} />;
}

export function Canvas({ label, camera, bounds, markedBoxes, onKey, children }: Props): JSX.Element {
  useLayoutEffect(() => camera.attach(), []);
  const zoomIn = (): void => camera.scale(ZOOM_STEP);
  const zoomOut = (): void => camera.scale(1 / ZOOM_STEP);
  const fitToBounds = (): void => camera.fit(bounds, 0);
  const keyHandlers: Partial<Record<string, () => void>> = {
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    "0": fitToBounds,
    ArrowLeft: () => camera.pan(PAN_STEP, 0),
    ArrowRight: () => camera.pan(-PAN_STEP, 0),
    ArrowUp: () => camera.pan(0, PAN_STEP),
    ArrowDown: () => camera.pan(0, -PAN_STEP),
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const handler = keyHandlers[event.key];
    if (!event.shiftKey && onKey(event.key)) event.preventDefault();
    else if (handler) {
      handler();
      event.preventDefault();
    }
  };
  return (
    <div class="viewport canvas">
      <div
        role="application"
        aria-label={label}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onBlur={() => (hoveredSpan.value = null)}
      >
        <svg ref={camera.svg}>
          <g>{children}</g>
        </svg>
      </div>
      <OffscreenBoxes camera={camera} markedBoxes={markedBoxes} />
      <div class="zoom">
        <IconButton icon="plus" label="Zoom in" onClick={zoomIn} />
        <IconButton icon="minus" label="Zoom out" onClick={zoomOut} />
        <IconButton icon="fit" label="Fit" onClick={fitToBounds} />
      </div>
    </div>
  );
}
