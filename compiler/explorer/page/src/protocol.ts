// Generated from the Rust types by `testsuite/update-snapshots`. Do not edit.

export type CodeLine = { text: string, span: SourceLocation | null, };

export type CompileResponse = { problems: Array<Problem>,
/**
 * A requested phase is absent if the problems prevented it from running.
 */
phases: Partial<PhaseOutputs>, };

export type DebugReport = { globals: Array<VariableReport>, functions: Array<FunctionReport>, };

export type DiffLine = { text: string, span: Span, change?: LineChange, };

/**
 * The program that the page opens with.
 */
export type Document = { name: string, program: Program,
/**
 * Its standard input.
 */
input: string, };

export type EliminatedFunction = { name: string, span: Span,
/**
 * The functions that have an inlined copy of it. Empty if no reachable code calls it.
 */
inlined_into: Array<string>, };

export type ExecutedInstruction = { text: string, made: string | null, };

export type FunctionDiff = { name: string, lines: Array<DiffLine>, };

export type FunctionListing = { name: string, lines: Array<CodeLine>, };

export type FunctionReport = { name: string, size: number, lines: Array<LineReport>,
/**
 * The first is the function itself. Parents precede their children.
 */
scopes: Array<ScopeReport>, };

/**
 * A basic block, as a range of lines in its function's MIR listing.
 */
export type GraphBlock = { name: string, first: number, count: number, successors: Array<string>, };

export type InitialState = { languages: Array<LanguageOption>,
/**
 * The value of `--lang`.
 */
language: string | null,
/**
 * True if a restarted server will have the same port, and so the same `localStorage`.
 */
is_port_stable: boolean, document: Document | null,
/**
 * In an exported page, its `RecordedResponses` as JSON, in zlib and then Base64.
 */
answers: string | null, };

export type InlinedCallReport = { function: string, call: SourceLocation, };

export type LanguageOption = { name: string, title: string, extension: string, };

export type LineChange = "added" | "removed";

export type LineReport = { offset: number, span: SourceLocation, statement: boolean, prologue_end: boolean, };

export type LocationReport = { start?: number, end?: number, kind: string, text: string };

export type OptLevel = "O0" | "Og" | "O";

/**
 * A stack frame or a heap object.
 */
export type Panel = {
/**
 * The same at every step.
 */
id: string, title: string, span: Span | null, slots: Array<Slot>,
/**
 * The number of slots that are not included.
 */
omitted: number, };

export type PassDiff = { name: string, description: string,
/**
 * The functions that the pass changed.
 */
functions: Array<FunctionDiff>, };

export type Phase = "tokens" | "ast" | "mir" | "graph" | "passes" | "clif" | "asm" | "dwarf" | "eliminated" | "remarks";

/**
 * The output of each `Phase`.
 */
export type PhaseOutputs = { tokens: Array<Token>, ast: SyntaxNode, mir: Array<FunctionListing>, graph: Array<Array<GraphBlock>>, passes: Array<PassDiff>, clif: Array<FunctionListing>, asm: Array<FunctionListing>, dwarf: DebugReport, eliminated: Array<EliminatedFunction>,
/**
 * Empty below `-O`.
 */
remarks: Array<Remark>, };

export type Problem = { message: string, help: string | null, span: Span, };

export type Program = {
/**
 * The value of `--lang`.
 */
language: string, text: string, };

/**
 * The responses that an exported page embeds.
 */
export type RecordedResponses = { syntax: CompileResponse, code: { [key in OptLevel]?: CompileResponse }, run: RunResponse,
/**
 * Every step from the first.
 */
moments: { [key in StepGranularity]?: Array<StepSnapshot> }, };

export type Remark = { kind: string, function: string, message: string, span: SourceLocation, cause: SourceLocation | null, };

export type Request = { "ask": "phases", program: Program, level: OptLevel, phases: Array<Phase>, } | { "ask": "run", program: Program, input: string, } | { "ask": "moment", run: RunConfig, grain: StepGranularity, target: StepTarget, } | { "ask": "languages" };

export type RunConfig = { program: Program, input: string, };

export type RunResponse = { output: string, ending: Termination | null,
/**
 * Without an `ending`, the reason that the run was cut.
 */
cut: string | null, };

export type ScopeReport = { parent: number | null, inlined: InlinedCallReport | null, ranges: Array<{ start: number, end: number, }>, variables: Array<VariableReport>, };

export type Slot = { name: string, text: string,
/**
 * A longer text, for a string that `text` cuts.
 */
full: string | null,
/**
 * An index into the heap, for a value that is drawn there.
 */
object: number | null, };

/**
 * A span in bytes, with the line and column of its start.
 */
export type SourceLocation = { start: number, end: number, line: number, column: number, };

/**
 * A range of bytes. All the files of a session share one range of offsets, so a span names its file too.
 */
export type Span = { start: number, end: number, };

export type StepGranularity = "statement" | "instruction";

export type StepSnapshot = {
/**
 * The number of this step among those of instruction granularity.
 */
position: number,
/**
 * The reason that the last step is not the end of the program, if it is not.
 */
cut: string | null, span: Span | null, instruction: ExecutedInstruction | null, output: string, ending: Termination | null,
/**
 * Starts at 1.
 */
step: number, last: number,
/**
 * The number of steps before the last that an export leaves out.
 */
skipped: number,
/**
 * The globals, then the frames from the outermost.
 */
stack: Array<Panel>,
/**
 * The objects that the stack reaches, breadth first.
 */
heap: Array<Panel>, };

export type StepTarget = { "step": number } | { "position": number };

export type SyntaxNode = { kind: string, text: string | null, span: SourceLocation, children: Array<SyntaxNode>, };

export type Termination = {
/**
 * For a run-time error, the report that a terminal shows: its line and its stack trace.
 */
text: string, is_failure: boolean,
/**
 * The source of a run-time error.
 */
span: Span | null, };

export type Token = { kind: string, text: string, span: SourceLocation, };

export type VariableReport = { name: string, type: string, parameter: boolean, span: SourceLocation, locations: Array<LocationReport>, };
