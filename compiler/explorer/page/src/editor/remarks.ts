// Optimisation remarks, displayed below their source lines.

import type { Text } from "@codemirror/state";
import { Decoration, type DecorationSet, WidgetType } from "@codemirror/view";
import type { OffsetMap } from "../offsets";
import type { Remark } from "../protocol";

class RemarkWidget extends WidgetType {
  constructor(private readonly remark: Remark) {
    super();
  }

  override eq({ remark }: RemarkWidget): boolean {
    return remark.kind === this.remark.kind && remark.message === this.remark.message;
  }

  toDOM(): HTMLElement {
    const element = Object.assign(document.createElement("div"), { className: "remark", role: "note" });
    const kind = Object.assign(document.createElement("b"), { textContent: this.remark.kind });
    element.append(kind, " ", this.remark.message);
    return element;
  }
}

export function createRemarkDecorations(remarks: Remark[], text: Text, offsets: OffsetMap): DecorationSet {
  const ranges = remarks.map((remark) =>
    Decoration.widget({ widget: new RemarkWidget(remark), block: true, side: 1 }).range(
      text.lineAt(offsets.toEditorRange(remark.span).from).to,
    ),
  );
  return Decoration.set(ranges, true);
}
