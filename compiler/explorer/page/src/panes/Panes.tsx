// One phase of the compilation, or two side by side.

import { Fragment, type JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { OPT_LEVELS } from "../state";
import { type Choice, Choices } from "../widgets/Choices";
import { IconButton } from "../widgets/Icon";
import { Splitter } from "../widgets/Splitter";
import { PaneContent } from "./PaneContent";
import { type PaneState, closePane, openSecondPane, panes, updatePane } from "./state";
import { STAGES, type Stage, type View, getStage } from "./views";

function toChoices<Value extends Stage | View>(values: Value[]): Choice<Value>[] {
  return values.map((value) => ({ value, label: value.name }));
}

export function Panes(): JSX.Element {
  const container = useRef<HTMLDivElement>(null);
  const hadFocus = container.current?.contains(document.activeElement) ?? false;
  // Compare and Close remove themselves, so the focus moves to the control that replaces them.
  useLayoutEffect(() => {
    const selector = ".pane:last-child > header > :is(select, .split)";
    if (hadFocus) container.current?.querySelector<HTMLElement>(selector)?.focus();
  }, [panes.value.length]);
  return (
    <div class="panes" ref={container}>
      {panes.value.map((pane, index) => (
        <Fragment key={pane.id}>
          {index > 0 && <Splitter label="Width of the first pane" axis="x" target="previous" />}
          <Pane pane={pane} label={index === 0 ? "First pane" : "Second pane"} />
        </Fragment>
      ))}
    </div>
  );
}

function Pane({ pane, label }: { pane: PaneState; label: string }): JSX.Element {
  const { id, view } = pane;
  const { views } = getStage(view);
  return (
    <section class="card pane" aria-label={label}>
      {panes.value.length === 1 ? <TabHeader pane={pane} /> : <CompareHeader pane={pane} />}
      <div class="caption">
        <p title={view.caption}>{view.caption}</p>
        {views.length > 1 && (
          <Choices
            label="View"
            variant="switch"
            choices={toChoices(views)}
            value={view}
            onChange={(view) => updatePane(id, { view })}
          />
        )}
      </div>
      <PaneContent key={view.name} pane={pane} />
    </section>
  );
}

function TabHeader({ pane }: { pane: PaneState }): JSX.Element {
  return (
    <header>
      <Choices
        label="Phase"
        variant="tabs"
        choices={toChoices(STAGES)}
        value={getStage(pane.view)}
        onChange={({ views }) => updatePane(pane.id, { view: views[0] })}
      />
      <IconButton icon="split" label="Compare" showsLabel onClick={() => openSecondPane(pane)} />
    </header>
  );
}

function CompareHeader({ pane: { id, view, level } }: { pane: PaneState }): JSX.Element {
  return (
    <header>
      <select
        aria-label="Phase"
        value={getStage(view).name}
        onChange={(event) =>
          updatePane(id, { view: STAGES[event.currentTarget.selectedIndex]?.views[0] ?? view })
        }
      >
        {STAGES.map(({ name }) => (
          <option value={name}>{name}</option>
        ))}
      </select>
      <select
        aria-label="Level"
        value={level}
        onChange={(event) =>
          updatePane(id, { level: OPT_LEVELS[event.currentTarget.selectedIndex] ?? level })
        }
      >
        {OPT_LEVELS.map((level) => (
          <option value={level}>-{level}</option>
        ))}
      </select>
      <IconButton icon="close" label="Close pane" onClick={() => closePane(id)} />
    </header>
  );
}
