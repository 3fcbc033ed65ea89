// The views of a pane, in pipeline order.

import type { JSX } from "preact";
import type { Phase, PhaseOutputs } from "../protocol";
import { DebugInfo } from "./DebugInfo";
import { Graph } from "./Graph";
import { Listing } from "./Listing";
import { Passes } from "./Passes";
import { SyntaxTree } from "./SyntaxTree";
import { Tokens } from "./Tokens";

/** The user's choices within a view. They are names, which stay valid when the program or the level changes. */
export interface ViewOptions {
  functionName?: string;
  passName?: string;
}

export interface ViewContext extends ViewOptions {
  setOptions: (options: ViewOptions) => void;
}

export interface View {
  /** Unique. Share links refer to a view by it. */
  name: string;
  /** A short explanation, shown above the view. */
  caption: string;
  requiredPhases: Phase[];
  render: (phases: PhaseOutputs, context: ViewContext) => JSX.Element;
}

export interface Stage {
  name: string;
  views: [View, ...View[]];
}

function createView<RequiredPhase extends Phase>(
  name: string,
  caption: string,
  requiredPhases: RequiredPhase[],
  render: (phases: Pick<PhaseOutputs, RequiredPhase>, context: ViewContext) => JSX.Element,
): View {
  return { name, caption, requiredPhases, render };
}

function createSingleViewStage(view: View): Stage {
  return { name: view.name, views: [view] };
}

export const TREE = createSingleViewStage(
  createView(
    "Syntax tree",
    "The parser groups the tokens by the grammar. Drag, zoom, or click a dot to fold.",
    ["ast"],
    ({ ast }) => <SyntaxTree root={ast} />,
  ),
);

export const MIR: Stage = {
  name: "MIR",
  views: [
    createView("Listing", "Values and their types.", ["mir", "eliminated"], ({ mir, eliminated }) => (
      <Listing label="MIR" functions={mir} eliminated={eliminated} />
    )),
    createView(
      "Graph",
      "Blocks and jumps.",
      ["mir", "graph", "eliminated"],
      ({ mir, graph, eliminated }, context) => (
        <Graph functions={mir} graphs={graph} eliminated={eliminated} context={context} />
      ),
    ),
    createView(
      "Passes",
      "What each pass changed.",
      ["passes", "eliminated"],
      ({ passes, eliminated }, context) => (
        <Passes passes={passes} eliminated={eliminated} context={context} />
      ),
    ),
  ],
};

export const MACHINE_CODE = createSingleViewStage(
  createView(
    "Machine code",
    "Cranelift picks x86-64 instructions, and registers for the values.",
    ["asm", "eliminated"],
    ({ asm, eliminated }) => <Listing label="Machine code" functions={asm} eliminated={eliminated} />,
  ),
);

export const STAGES: Stage[] = [
  createSingleViewStage(
    createView(
      "Tokens",
      "The lexer cuts the text into words, and drops spaces and comments.",
      ["tokens"],
      ({ tokens }) => <Tokens tokens={tokens} />,
    ),
  ),
  TREE,
  MIR,
  createSingleViewStage(
    createView(
      "Cranelift IR",
      "The language is gone: only integers, floats, loads, stores and calls remain.",
      ["clif", "eliminated"],
      ({ clif, eliminated }) => <Listing label="Cranelift IR" functions={clif} eliminated={eliminated} />,
    ),
  ),
  MACHINE_CODE,
  createSingleViewStage(
    createView(
      "Debug info",
      "What a debugger is told: the line of each instruction, and where each variable is.",
      ["asm", "dwarf", "eliminated"],
      ({ asm, dwarf, eliminated }, context) => (
        <DebugInfo functions={asm} report={dwarf} eliminated={eliminated} context={context} />
      ),
    ),
  ),
];

export function getStage(view: View): Stage {
  return STAGES.find(({ views }) => views.includes(view)) ?? TREE;
}

/** Returns the view with `name`, or the syntax tree if there is none. */
export function findView(name: string): View {
  return STAGES.flatMap(({ views }) => views).find((view) => view.name === name) ?? TREE.views[0];
}
