// Stack and heap layout. Frames fill the first column, and objects the others. A box keeps its position between steps.

import type { Panel, Slot, StepSnapshot } from "../protocol";
import type { Box } from "../widgets/Canvas";
import { CHARACTER_WIDTH, abbreviateName, numberDuplicates, truncateText } from "../widgets/text";

export const LINE_HEIGHT = 20;
/** Arrows run in the gaps between columns, and between the boxes of a column. */
export const GAP = { x: 48, y: 14 };
const MARGIN = { x: 16, y: 8 };
const [MIN_STACK_WIDTH, MIN_OBJECT_WIDTH] = [240, 136];
const MAX_STRING_LENGTH = 20;
/** A column grows by a multiple of this, so that it seldom moves the columns after it. */
const WIDTH_INCREMENT = 32;
/** The maximum distance of a new object above the box that refers to it, so that both fit in the viewport. */
const MAX_OBJECT_OFFSET_Y = 100;
/** When a new object is positioned, one column to the right costs as much as this many pixels down. */
const COLUMN_COST = 24;

export interface Line extends Slot {
  /** Identifies the slot between steps. It is the unabbreviated name, made unique. */
  key: string;
}

export interface PanelLayout extends Box, Pick<Panel, "id" | "title" | "span"> {
  kind: "frame" | "frame innermost" | "object";
  lines: Line[];
  column: number;
}

export interface Column {
  x: number;
  width: number;
  /** From top to bottom. */
  panels: PanelLayout[];
}

export interface MemoryLayout {
  /** The first is the stack. */
  columns: Column[];
  frames: PanelLayout[];
  /** In the order of `StepSnapshot.heap`. */
  objects: PanelLayout[];
}

/** Shortens a long string, which would widen its whole column. Every other value is shown whole. */
function truncateString(slot: Slot): Slot {
  const { text, full } = slot;
  if (!text.startsWith('"') || text.length <= MAX_STRING_LENGTH) return slot;
  return { ...slot, text: truncateText(text, MAX_STRING_LENGTH, 0), full: full ?? text };
}

function measurePanel({ id, title, span, slots, omitted }: Panel, kind: PanelLayout["kind"]): PanelLayout {
  const names = slots.map(({ name }) => name);
  const keys = numberDuplicates(names);
  const lines = slots.map((slot, index) => ({
    ...truncateString(slot),
    key: keys[index] ?? "",
    name: abbreviateName(slot.name, names),
  }));
  if (omitted > 0)
    lines.push({
      key: "",
      name: `and ${omitted.toLocaleString("en")} more`,
      text: "",
      full: null,
      object: null,
    });
  const heading = abbreviateName(title, []);
  const characterCount = Math.max(
    heading.length,
    ...lines.map(({ name, text, object }) => name.length + text.length + (object === null ? 2 : 4)),
  );
  const [width, height] = [characterCount * CHARACTER_WIDTH + 16, (lines.length + 1) * LINE_HEIGHT + 2];
  return { id, title: heading, span, kind, lines, column: 0, x: 0, y: 0, width, height };
}

/** Returns the least y, from `top`, at which a box of `height` overlaps none of `panels`, which are sorted by y. */
function findFreeY(panels: PanelLayout[], top: number, height: number): number {
  return panels.reduce(
    (y, other) => (other.y < y + height + GAP.y ? Math.max(y, other.y + other.height + GAP.y) : y),
    top,
  );
}

/** Lays out the steps of one run, and remembers the position of each object. */
export class MemoryLayouter {
  private readonly positions = new Map<string, { column: number; y: number }>();
  private readonly columnWidths = [MIN_STACK_WIDTH];
  private visibleIds = new Set<string>();

  layOut({ stack, heap }: StepSnapshot, viewportWidth: number): MemoryLayout {
    const frames = stack.map((frame, depth) =>
      measurePanel(frame, depth === stack.length - 1 ? "frame innermost" : "frame"),
    );
    const objects = heap.map((object) => measurePanel(object, "object"));
    const heapWidth = viewportWidth - MARGIN.x - MIN_STACK_WIDTH - GAP.x;
    const heapColumnCount = Math.max(1, Math.floor(heapWidth / (MIN_OBJECT_WIDTH + GAP.x)));

    const columns: PanelLayout[][] = Array.from({ length: 1 + heapColumnCount }, () => []);
    const positioned = new Set<PanelLayout>();
    const insertPanel = (panel: PanelLayout, column: number, top: number): void => {
      const panels = columns[column] ?? [];
      positioned.add(Object.assign(panel, { column, y: findFreeY(panels, top, panel.height) }));
      columns[column] = [...panels, panel].sort((first, second) => first.y - second.y);
    };
    for (const frame of frames) insertPanel(frame, 0, MARGIN.y);

    // From the top, so that an object that has grown moves only those below it.
    const known = objects
      .flatMap((panel) => {
        const position = this.positions.get(panel.id);
        return position && position.column <= heapColumnCount ? [{ panel, ...position }] : [];
      })
      .sort((first, second) => first.y - second.y);
    for (const { panel, column, y } of known)
      if (this.visibleIds.has(panel.id)) insertPanel(panel, column, y);
    // An object that reappears has its earlier position, if that is free.
    for (const { panel, column, y } of known) {
      if (!positioned.has(panel) && findFreeY(columns[column] ?? [], y, panel.height) === y)
        insertPanel(panel, column, y);
    }

    const insertNear = (panel: PanelLayout, referrer: PanelLayout | undefined): void => {
      const top = Math.max(MARGIN.y, (referrer?.y ?? 0) - MAX_OBJECT_OFFSET_Y);
      // The candidates start after the referrer's column, and wrap around.
      const candidates = Array.from({ length: heapColumnCount }, (_, distance) => {
        const column = 1 + (((referrer?.column ?? 0) + distance) % heapColumnCount);
        return { column, cost: findFreeY(columns[column] ?? [], top, panel.height) + distance * COLUMN_COST };
      });
      insertPanel(
        panel,
        candidates.reduce((best, next) => (next.cost < best.cost ? next : best)).column,
        top,
      );
    };
    // `heap` is in breadth-first order, so a referrer precedes each object. A map's key has none.
    objects.forEach((panel, index) => {
      if (!positioned.has(panel))
        insertNear(
          panel,
          [...positioned].find(({ lines }) => lines.some(({ object }) => object === index)),
        );
    });

    for (const { id, column, y } of objects) this.positions.set(id, { column, y });
    this.visibleIds = new Set(objects.map(({ id }) => id));
    return { frames, objects, columns: this.alignColumns(columns) };
  }

  /** Gives each box the x and the width of its column. A column never becomes narrower. */
  private alignColumns(columns: PanelLayout[][]): Column[] {
    let nextX = MARGIN.x;
    return columns.map((panels, index) => {
      const [x, oldWidth] = [nextX, this.columnWidths[index] ?? MIN_OBJECT_WIDTH];
      const excess = Math.max(0, ...panels.map(({ width }) => width - oldWidth));
      const width = (this.columnWidths[index] =
        oldWidth + Math.ceil(excess / WIDTH_INCREMENT) * WIDTH_INCREMENT);
      for (const panel of panels) Object.assign(panel, { x, width });
      nextX += width + GAP.x;
      return { x, width, panels };
    });
  }
}
