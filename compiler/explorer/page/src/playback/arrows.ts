// Routes the arrows of references through the gaps between boxes, so that they cross no text.

import { type Column, GAP, LINE_HEIGHT, type MemoryLayout, type PanelLayout } from "./memoryLayout";

/** The x of each vertical track, from the right edge of the column before its gap. The middle one is used first. */
const TRACK_OFFSETS = [24, 18, 30, 12, 36];

export interface Arrow {
  source: PanelLayout;
  /** The `Line.key` of the reference in `source`. */
  lineKey: string;
  target: PanelLayout;
  path: string;
}

/** The vertical segments in the gap after one column. Arrows to one target share a track. */
class Gutter {
  private readonly segments: { offset: number; top: number; bottom: number; target: PanelLayout }[] = [];

  constructor(private readonly left: number) {}

  /** Returns the x for a segment between two y coordinates: the track with the fewest other arrows there. */
  allocateTrack(fromY: number, toY: number, target: PanelLayout): number {
    const [top, bottom] = [Math.min(fromY, toY), Math.max(fromY, toY)];
    const overlapping = this.segments.filter((other) => other.top <= bottom && top <= other.bottom);
    const counts = TRACK_OFFSETS.map(
      (offset) => overlapping.filter((other) => other.offset === offset).length,
    );
    const offset =
      overlapping.find((other) => other.target === target)?.offset ??
      TRACK_OFFSETS[counts.indexOf(Math.min(...counts))] ??
      0;
    this.segments.push({ offset, top, bottom, target });
    return this.left + offset;
  }
}

/** Returns a y at which an arrow from `y` to `targetY` can cross `column`. `shift` separates parallel arrows. */
function findCrossingY({ panels }: Column, y: number, targetY: number, shift: number): number {
  const clearance = GAP.y / 2;
  const obstacle = panels.find((panel) => panel.y - clearance < y && y < panel.y + panel.height + clearance);
  if (!obstacle) return y;
  const [above, below] = [obstacle.y - clearance, obstacle.y + obstacle.height + clearance];
  const computeLength = (crossingY: number): number =>
    Math.abs(crossingY - y) + Math.abs(targetY - crossingY);
  return (computeLength(above) < computeLength(below) ? above : below) + shift;
}

/** An arrow leaves the right edge of its line, and enters its target's title from the nearer side. */
export function routeArrows({ columns, frames, objects }: MemoryLayout): Arrow[] {
  const gutters = columns.map(({ x, width }) => new Gutter(x + width));
  const buildPath = (source: PanelLayout, lineIndex: number, target: PanelLayout): string => {
    const isForward = target.column > source.column;
    const crossedColumns = isForward
      ? columns.slice(source.column + 1, target.column)
      : columns.slice(target.column + 1, source.column + 1).reverse();
    const [targetY, shift] = [target.y + LINE_HEIGHT / 2, ((objects.indexOf(target) % 3) - 1) * 3];
    let [y, gutterIndex] = [source.y + (lineIndex + 1.5) * LINE_HEIGHT, source.column];
    let path = `M${source.x + source.width - 9} ${y}`;
    const moveToY = (nextY: number): void => {
      if (nextY !== y) path += `H${gutters[gutterIndex]?.allocateTrack(y, nextY, target) ?? 0}V${nextY}`;
      y = nextY;
      gutterIndex += isForward ? 1 : -1;
    };
    for (const column of crossedColumns) moveToY(findCrossingY(column, y, targetY, shift));
    moveToY(targetY);
    return `${path}H${isForward ? target.x : target.x + target.width}`;
  };
  return [...frames, ...objects].flatMap((source) =>
    source.lines.flatMap(({ key, object }, lineIndex) => {
      const target = objects[object ?? -1];
      return target ? [{ source, lineKey: key, target, path: buildPath(source, lineIndex, target) }] : [];
    }),
  );
}
