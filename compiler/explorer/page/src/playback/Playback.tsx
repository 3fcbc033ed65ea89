// The playback controls and the details of the current step.

import { computed } from "@preact/signals";
import type { JSX } from "preact";
import type { StepGranularity } from "../protocol";
import { type Choice, Choices } from "../widgets/Choices";
import { IconButton } from "../widgets/Icon";
import { CodeText } from "../panes/Listing";
import { Memory } from "./Memory";
import { Output, saveOutput } from "./Output";
import { closeRun, runResult, startRun } from "./run";
import {
  canRun,
  errorMessage,
  granularity,
  isPlaying,
  snapshot,
  pauseAt,
  setGranularity,
  stepBy,
  stepsPerSecond,
  stopPlayback,
  togglePlay,
  requestedStep,
} from "./state";

const GRANULARITIES: Choice<StepGranularity>[] = [
  { value: "statement", label: "Statement", title: "Step by statements of the source" },
  { value: "instruction", label: "Instruction", title: "Step by MIR instructions" },
];
const SPEEDS = [1, 4, 16, 60];

const formatCount = (number: number): string => number.toLocaleString("en");

const isOpen = computed(() => requestedStep.value !== null || runResult.value !== null);

function closePanel(): void {
  closeRun();
  stopPlayback();
  // The Close button becomes disabled, and would drop the focus.
  document.querySelector<HTMLElement>(".button.run")?.focus();
}

// The controls are below the details, so that they stay where they are when those open.
export function Playback(): JSX.Element {
  return (
    <section class={isOpen.value ? "card playback open" : "card playback"} aria-label="Playback">
      {runResult.value ? <RunDetails /> : requestedStep.value !== null && <StepDetails />}
      <PlaybackControls />
    </section>
  );
}

function PlaybackControls(): JSX.Element {
  const [step, last, disabled] = [requestedStep.value, snapshot.value?.last, !canRun.value];
  const idleText = disabled ? "Fix the errors to run" : "Step forwards and backwards";
  return (
    <header>
      <IconButton icon="run" label="Run" showsLabel onClick={() => void startRun()} disabled={disabled} />
      <IconButton
        icon={isPlaying.value ? "pause" : "play"}
        label={isPlaying.value ? "Pause" : "Play"}
        showsLabel
        onClick={togglePlay}
        disabled={disabled}
      />
      <div class="stepper">
        <IconButton icon="first" label="First step" onClick={() => pauseAt(1)} disabled={disabled} />
        <IconButton icon="back" label="Step back" onClick={() => stepBy(-1)} disabled={disabled} />
        <IconButton icon="forward" label="Step forward" onClick={() => stepBy(1)} disabled={disabled} />
        <IconButton icon="last" label="Last step" onClick={() => pauseAt(Infinity)} disabled={disabled} />
      </div>
      <input
        type="range"
        aria-label="Step"
        min={1}
        max={last ?? 2}
        value={last === undefined ? 1 : (step ?? 1)}
        disabled={last === undefined}
        onInput={(event) => pauseAt(event.currentTarget.valueAsNumber)}
      />
      <span class="position" role="status">
        {snapshot.value
          ? `Step ${formatCount(snapshot.value.step)} of ${formatCount(snapshot.value.last)}`
          : step === null && idleText}
      </span>
      <select
        aria-label="Speed"
        value={stepsPerSecond.value}
        onChange={(event) => (stepsPerSecond.value = Number(event.currentTarget.value))}
      >
        {SPEEDS.map((speed) => (
          <option value={speed}>{speed} a second</option>
        ))}
      </select>
      <Choices
        label="Step size"
        variant="switch"
        choices={GRANULARITIES}
        value={granularity.value}
        onChange={setGranularity}
      />
      <IconButton icon="close" label="Close playback" onClick={closePanel} disabled={!isOpen.value} />
    </header>
  );
}

function StepDetails(): JSX.Element {
  const displayed = snapshot.value;
  if (errorMessage.value || !displayed) return <Pending failure={errorMessage.value} />;
  return (
    <>
      {displayed.cut && (
        <p class="notice" role="note">
          Playback is cut at step {formatCount(displayed.last)}: {displayed.cut}.
        </p>
      )}
      {displayed.skipped > 0 && (
        <p class="notice" role="note">
          Playback is cut at step {formatCount(displayed.last - 1)}, and skips{" "}
          {formatCount(displayed.skipped)} steps to the last. To see them, run <code>brolga explore</code>.
        </p>
      )}
      {displayed.instruction && (
        <p class="instruction" aria-label="Instruction">
          <CodeText text={displayed.instruction.text} />
          {displayed.instruction.made !== null && (
            <span class="made">
              made <b>{displayed.instruction.made}</b>
            </span>
          )}
        </p>
      )}
      <div class="state">
        <Memory snapshot={displayed} />
        <Output output={displayed.output} ending={displayed.ending} />
      </div>
    </>
  );
}

function Pending({ failure }: { failure: string | null | undefined }): JSX.Element {
  return failure ? (
    <p class="empty failure" role="alert">
      {failure}
    </p>
  ) : (
    <p class="empty waiting">Running…</p>
  );
}

function RunDetails(): JSX.Element {
  const response = runResult.value?.response;
  if (!response) return <Pending failure={runResult.value?.failure} />;
  return (
    <>
      {response.cut && (
        <p class="notice" role="note">
          The run is cut: {response.cut}. To run all of it, use <code>brolga run</code>.
        </p>
      )}
      <div class="state">
        <Output output={response.output} ending={response.ending}>
          <IconButton
            icon="save"
            label="Save output"
            showsLabel
            onClick={() => saveOutput(response.output)}
          />
        </Output>
      </div>
    </>
  );
}
