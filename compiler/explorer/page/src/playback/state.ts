// Playback state: the requested step and the displayed snapshot. Snapshots are fetched on demand.

import { batch, computed, effect, signal } from "@preact/signals";
import { compiler, formatError } from "../compiler";
import { currentStepSpan } from "../linking";
import type { StepGranularity, StepSnapshot, StepTarget, RunConfig } from "../protocol";
import { input, program } from "../selection";
import { currentResult } from "../state";

export const granularity = signal<StepGranularity>("statement");
export const stepsPerSecond = signal(4);
export const isPlaying = signal(false);
/** Null while playback is closed. A program runs only when the user asks. */
export const requestedStep = signal<number | null>(null);
export const snapshot = signal<StepSnapshot | null>(null);
export const errorMessage = signal<string | null>(null);

export const canRun = computed(() => !currentResult.value || currentResult.value.problems.length === 0);

export const runConfig = computed<RunConfig>(() => ({ program: program.value, input: input.value }));
let pendingRequest: AbortController | undefined;
/** That of `snapshot`, whose step numbers count in it. */
let displayedGranularity = granularity.value;

export function stopPlayback(): void {
  pendingRequest?.abort();
  pendingRequest = undefined;
  batch(() => {
    requestedStep.value = snapshot.value = errorMessage.value = currentStepSpan.value = null;
    isPlaying.value = false;
  });
}

/** Returns what to fetch next, or null if the displayed snapshot is the requested one. */
function selectTarget(): StepTarget | null {
  if (requestedStep.value === null) return null;
  if (snapshot.value && displayedGranularity !== granularity.value)
    return { position: snapshot.value.position };
  return requestedStep.value === snapshot.value?.step ? null : { step: requestedStep.value };
}

/** Fetches snapshots until `requestedStep` is displayed. Steps superseded during a pending request are skipped. */
async function fetchRequestedStep(): Promise<void> {
  if (pendingRequest) return;
  const controller = (pendingRequest = new AbortController());
  try {
    for (let target = selectTarget(); target; target = selectTarget()) {
      const [grain, isStep] = [granularity.value, "step" in target];
      const fetched = await compiler.getSnapshot(runConfig.value, grain, target, controller.signal);
      controller.signal.throwIfAborted();
      displayedGranularity = grain;
      batch(() => {
        snapshot.value = fetched;
        currentStepSpan.value = fetched.span && { ...fetched.span, instruction: fetched.instruction?.text };
        errorMessage.value = null;
        requestedStep.value = isStep ? Math.min(requestedStep.value ?? 1, fetched.last) : fetched.step;
      });
    }
  } catch (cause) {
    if (controller.signal.aborted) return;
    errorMessage.value = formatError(cause);
    isPlaying.value = false;
  }
  pendingRequest = undefined;
}

export function seekToStep(step: number): void {
  requestedStep.value = Math.max(1, Math.min(step, snapshot.value?.last ?? Number.MAX_SAFE_INTEGER));
  void fetchRequestedStep();
}

export function pauseAt(step: number): void {
  isPlaying.value = false;
  seekToStep(step);
}

export function stepBy(stepCount: number): void {
  pauseAt(requestedStep.value === null ? 1 : requestedStep.value + stepCount);
}

export function togglePlay(): void {
  if (!isPlaying.value && (!snapshot.value || snapshot.value.step === snapshot.value.last)) seekToStep(1);
  isPlaying.value = !isPlaying.value;
  // The last request may have failed.
  void fetchRequestedStep();
}

export function setGranularity(next: StepGranularity): void {
  granularity.value = next;
  void fetchRequestedStep();
}

runConfig.subscribe(stopPlayback);

effect(() => {
  const displayed = snapshot.value;
  if (!isPlaying.value || displayed?.step !== requestedStep.value) return;
  const advanceStep = (): void =>
    displayed.step + 1 < displayed.last ? seekToStep(displayed.step + 1) : pauseAt(displayed.last);
  const timer = setTimeout(advanceStep, 1000 / stepsPerSecond.value);
  return () => clearTimeout(timer);
});
