// The entry point and the root component.

import { type JSX, render } from "preact";
import { isExported, initialState } from "./compiler";
import { Source } from "./editor/Source";
import { clearHighlight } from "./linking";
import { Panes } from "./panes/Panes";
import { getCommonLevel, setCommonLevel } from "./panes/state";
import { Playback } from "./playback/Playback";
import type { OptLevel } from "./protocol";
import { enableAutosave } from "./selection";
import { enableShareLinks } from "./share/links";
import { LinkErrorBanner, Share } from "./share/Share";
import { currentResult, enableAutoCompile } from "./state";
import { type Choice, Choices } from "./widgets/Choices";
import { IconButton } from "./widgets/Icon";
import { Splitter } from "./widgets/Splitter";

const LEVELS: Choice<OptLevel>[] = [
  { value: "O0", label: "-O0", title: "No optimisation" },
  { value: "Og", label: "-Og", title: "Infer types, and keep every variable" },
  { value: "O", label: "-O", title: "The fastest code" },
];

function toggleTheme(): void {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function Explorer(): JSX.Element {
  return (
    <>
      <header class="masthead">
        <h1>
          Brolga <span>explorer</span>
        </h1>
        <span class="note">Optimisation</span>
        <Choices
          label="Optimisation"
          variant="switch"
          choices={LEVELS}
          value={getCommonLevel()}
          onChange={setCommonLevel}
        />
        <Share />
        <IconButton icon="theme" label="Switch between light and dark" onClick={toggleTheme} />
      </header>
      <LinkErrorBanner />
      <main aria-busy={currentResult.value === null}>
        <Source />
        <Splitter label="Width of the editor" axis="x" target="previous" />
        <Panes />
      </main>
      <Splitter label="Height of playback" axis="y" target="next" />
      <Playback />
    </>
  );
}

if (initialState.document) document.title = `${initialState.document.name} · ${document.title}`;
addEventListener("keydown", ({ key }) => {
  if (key === "Escape") clearHighlight();
});
render(
  <Explorer />,
  document.body.appendChild(Object.assign(document.createElement("div"), { className: "explorer" })),
);
enableAutoCompile();
if (!isExported) enableAutosave();
enableShareLinks();
