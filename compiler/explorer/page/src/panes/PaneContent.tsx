// The output of a pane's phase. It stays mounted during compilation and errors, which keeps its scroll position.

import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { IsLinked } from "../linking";
import type { PhaseOutputs } from "../protocol";
import { openCount, program } from "../selection";
import { type CompileResult, resultsByLevel } from "../state";
import { type PaneState, updatePane } from "./state";

export function PaneContent({ pane }: { pane: PaneState }): JSX.Element {
  const { requiredPhases, render } = pane.view;
  const latest = resultsByLevel.value[pane.level];
  const isCurrent =
    latest?.program === program.value &&
    requiredPhases.every((phase) => latest.requestedPhases.includes(phase));

  const history = useRef<{ last?: CompileResult; lastComplete?: CompileResult }>({}).current;
  if (history.last?.openCount !== openCount) history.last = history.lastComplete = undefined;
  if (isCurrent) history.last = latest;
  if (isCurrent && requiredPhases.every((phase) => phase in latest.phases)) history.lastComplete = latest;
  const { last, lastComplete } = history;

  if (!last) return <p class="empty waiting">Compiling…</p>;
  const isStale = last !== lastComplete;
  const message = last.failure ?? "The compiler stops before this phase, because the program has an error.";
  return (
    <div class="content" key={last.openCount}>
      {lastComplete && (
        <div class="view" inert={isStale}>
          <IsLinked.Provider value={!isStale}>
            {render(lastComplete.phases as PhaseOutputs, {
              ...pane,
              setOptions: (options) => updatePane(pane.id, options),
            })}
          </IsLinked.Provider>
        </div>
      )}
      {isStale && (
        <p class={last.failure ? "empty failure" : "empty"} role={last.failure ? "alert" : undefined}>
          {message} {lastComplete && "This is the last version that compiled."}
        </p>
      )}
    </div>
  );
}
