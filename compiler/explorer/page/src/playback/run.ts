// The state of the Run button. Its result and playback share one panel, so each closes the other.

import { signal } from "@preact/signals";
import { compiler, formatError } from "../compiler";
import { currentStepSpan } from "../linking";
import type { RunResponse } from "../protocol";
import { requestedStep, runConfig, stopPlayback } from "./state";

/** It has neither field while the program runs. */
interface RunResult {
  response?: RunResponse;
  failure?: string;
}

/** Null unless the user has pressed Run. */
export const runResult = signal<RunResult | null>(null);

let pendingRequest: AbortController | undefined;

export function closeRun(): void {
  pendingRequest?.abort();
  if (runResult.peek()) runResult.value = currentStepSpan.value = null;
}

export async function startRun(): Promise<void> {
  closeRun();
  stopPlayback();
  const { signal } = (pendingRequest = new AbortController());
  runResult.value = {};
  const result: RunResult = await compiler.run(runConfig.value, signal).then(
    (response) => ({ response }),
    (cause: unknown) => ({ failure: formatError(cause) }),
  );
  if (signal.aborted) return;
  runResult.value = result;
  currentStepSpan.value = result.response?.ending?.span ?? null;
}

runConfig.subscribe(closeRun);
requestedStep.subscribe((step) => {
  if (step !== null) closeRun();
});
