// Compilation on demand, and its latest results.

import { batch, computed, effect, signal } from "@preact/signals";
import { compiler, formatError } from "./compiler";
import { OffsetMap } from "./offsets";
import type { CompileResponse, OptLevel, Phase, Program, Remark } from "./protocol";
import { openCount, program } from "./selection";

/** Shorter than a pause in typing, longer than a key's repeat. */
const DEBOUNCE_MS = 20;
/** Remarks take longer to compute than the phases of a pane, and must not delay those. */
const REMARKS_DEBOUNCE_MS = 300;

export const OPT_LEVELS = ["O0", "Og", "O"] as const satisfies OptLevel[];

/** The level and the phases of each open pane. Only these are compiled. */
export const visibleOutputs = signal<{ level: OptLevel; phases: Phase[] }[]>([]);

export interface CompileResult extends CompileResponse {
  program: Program;
  requestedPhases: Phase[];
  /** Changes when another program is opened, but not when this one is edited. */
  openCount: number;
  offsets: OffsetMap;
  /** The error message, if the request failed. */
  failure?: string;
}

export const resultsByLevel = signal<Partial<Record<OptLevel, CompileResult>>>({});

/** The result that has the editor's phases, which do not depend on the level. */
export const result = signal<CompileResult | null>(null);

/** `result`, or null if an edit has invalidated its spans. */
export const currentResult = computed(() => (result.value?.program === program.value ? result.value : null));

/** Empty unless a pane is at `-O`. */
export const remarks = signal<{ program?: Program; list: Remark[] }>({ list: [] });

async function compile(
  program: Program,
  level: OptLevel,
  requiredPhases: Phase[],
  signal: AbortSignal,
): Promise<void> {
  const previous = resultsByLevel.peek()[level];
  const cached = previous?.program === program && !previous.failure ? previous : null;
  const missing = [...new Set(requiredPhases)].filter((phase) => !cached?.requestedPhases.includes(phase));
  if (missing.length === 0) return;
  const response = await compiler
    .compile(program, level, missing, signal)
    .catch((failure: unknown) => ({ problems: [], phases: {}, failure: formatError(failure) }));
  if (signal.aborted) return;
  const compiled = {
    ...response,
    program,
    openCount,
    phases: { ...cached?.phases, ...response.phases },
    requestedPhases: [...(cached?.requestedPhases ?? []), ...missing],
    offsets: cached?.offsets ?? new OffsetMap(program.text),
  };
  batch(() => {
    resultsByLevel.value = { ...resultsByLevel.value, [level]: compiled };
    const hasEditorPhases = currentResult.peek() !== null && !result.peek()?.failure;
    if (!hasEditorPhases && missing.includes("tokens")) result.value = compiled;
  });
}

async function fetchRemarks(program: Program, signal: AbortSignal): Promise<void> {
  // The panes report a failure.
  const response = await compiler.compile(program, "O", ["remarks"], signal).catch(() => undefined);
  if (!signal.aborted) remarks.value = { program, list: response?.phases.remarks ?? [] };
}

/** Calls `request` after `delayMs`. Returns the function that cancels the timer and aborts the request. */
function scheduleRequest(delayMs: number, request: (signal: AbortSignal) => Promise<unknown>): () => void {
  const controller = new AbortController();
  const timer = setTimeout(() => void request(controller.signal), delayMs);
  return () => {
    clearTimeout(timer);
    controller.abort();
  };
}

export function enableAutoCompile(): void {
  effect(() => {
    const [currentProgram, outputs] = [program.value, visibleOutputs.value];
    return scheduleRequest(DEBOUNCE_MS, (signal) => {
      const requests = [...Map.groupBy(outputs, ({ level }) => level)].map(([level, group], index) => {
        // The editor needs tokens for highlighting and the syntax tree for linking.
        const editorPhases: Phase[] = index === 0 ? ["tokens", "ast"] : [];
        const phases = [...editorPhases, ...group.flatMap(({ phases }) => phases)];
        return compile(currentProgram, level, phases, signal);
      });
      return Promise.all(requests);
    });
  });
  const needsRemarks = computed(() => visibleOutputs.value.some(({ level }) => level === "O"));
  effect(() => {
    const currentProgram = program.value;
    if (!needsRemarks.value) remarks.value = { list: [] };
    else if (currentResult.value?.problems.length === 0 && remarks.peek().program !== currentProgram)
      return scheduleRequest(REMARKS_DEBOUNCE_MS, (signal) => fetchRemarks(currentProgram, signal));
  });
}
