// Conversion of source offsets between UTF-8 and UTF-16.

import { findPartitionPoint } from "./spans";
import type { Span } from "./protocol";

/** Converts between the compiler's offsets, in UTF-8 bytes, and the editor's, in UTF-16 units. */
export class OffsetMap {
  /** The end of each non-ASCII character, in both encodings. Between checkpoints the difference is constant. */
  private readonly checkpoints = [{ byte: 0, unit: 0 }];

  constructor(private readonly text: string) {
    const encoder = new TextEncoder();
    for (const { 0: character, index } of text.matchAll(/\P{ASCII}/gu)) {
      this.checkpoints.push({
        byte: this.toByteOffset(index) + encoder.encode(character).length,
        unit: index + character.length,
      });
    }
  }

  toByteOffset(unit: number): number {
    return this.convertOffset(unit, "unit", "byte");
  }

  toEditorRange({ start, end }: Span): { from: number; to: number } {
    const toUtf16Offset = (byte: number): number =>
      Math.min(this.convertOffset(byte, "byte", "unit"), this.text.length);
    return { from: toUtf16Offset(start), to: toUtf16Offset(end) };
  }

  private convertOffset(offset: number, from: "byte" | "unit", to: "byte" | "unit"): number {
    const checkpoint =
      this.checkpoints[findPartitionPoint(this.checkpoints, (end) => end[from] <= offset) - 1];
    return checkpoint ? checkpoint[to] + offset - checkpoint[from] : offset;
  }
}
