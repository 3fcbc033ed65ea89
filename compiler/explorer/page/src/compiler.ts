// The compiler client. Responses come from the server or from WebAssembly, or are embedded in an exported page.

import type {
  CompileResponse,
  InitialState,
  OptLevel,
  Phase,
  Program,
  RecordedResponses,
  Request,
  RunConfig,
  RunResponse,
  StepGranularity,
  StepSnapshot,
  StepTarget,
} from "./protocol";
import { type SiteFiles, createSiteTransport } from "./site/transport";

export interface Compiler {
  compile(program: Program, level: OptLevel, phases: Phase[], signal: AbortSignal): Promise<CompileResponse>;
  run(run: RunConfig, signal: AbortSignal): Promise<RunResponse>;
  getSnapshot(
    run: RunConfig,
    grain: StepGranularity,
    target: StepTarget,
    signal: AbortSignal,
  ): Promise<StepSnapshot>;
}

/** Sends a request of the given kind as JSON, and returns the parsed response. */
export type Transport = (kind: Request["ask"], body: string, signal: AbortSignal) => Promise<unknown>;

const sendToServer: Transport = async (_, body, signal) => {
  const response = await fetch(`/ask${location.search}`, { method: "POST", body, signal }).catch(() => {
    throw new Error("the server does not respond; is `brolga explore` still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as unknown;
};

function createLiveCompiler(transport: Transport): Compiler {
  function sendRequest<ResponseBody>(request: Request, signal: AbortSignal): Promise<ResponseBody> {
    const body = JSON.stringify(request, (_, value: unknown) =>
      typeof value === "string" ? value.toWellFormed() : value,
    );
    return transport(request.ask, body, signal) as Promise<ResponseBody>;
  }
  return {
    compile: (program, level, phases, signal) =>
      sendRequest({ ask: "phases", program, level, phases }, signal),
    run: (run, signal) => sendRequest({ ask: "run", ...run }, signal),
    getSnapshot: (run, grain, target, signal) => sendRequest({ ask: "moment", run, grain, target }, signal),
  };
}

function createRecordedCompiler(encoded: string): Compiler {
  const compressed = new Blob([Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0))]);
  const json = new Response(compressed.stream().pipeThrough(new DecompressionStream("deflate"))).json();
  const responses = json as Promise<RecordedResponses>;
  return {
    async compile(_, level) {
      const { syntax, code } = await responses;
      return { ...syntax, phases: { ...syntax.phases, ...code[level]?.phases } };
    },
    run: async () => (await responses).run,
    async getSnapshot(_, grain, target) {
      const snapshots = (await responses).moments[grain] ?? [];
      const isReached = ({ step, position }: StepSnapshot): boolean =>
        "step" in target ? step <= target.step : position <= target.position;
      const snapshot = snapshots.findLast(isReached) ?? snapshots[0];
      if (!snapshot) throw new Error("this page has no playback");
      return snapshot;
    },
  };
}

export const initialState = JSON.parse(
  document.getElementById("opening")?.textContent ?? "",
) as InitialState & {
  site?: SiteFiles;
};
export const isExported = initialState.answers !== null;
export const compiler = initialState.answers
  ? createRecordedCompiler(initialState.answers)
  : createLiveCompiler(initialState.site ? createSiteTransport(initialState.site) : sendToServer);

/** Returns the message of `error`, capitalised and punctuated. */
export function formatError(error: unknown): string {
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
}
