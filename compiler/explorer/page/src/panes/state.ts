// What the open panes show.

import { effect, signal } from "@preact/signals";
import type { OptLevel } from "../protocol";
import { visibleOutputs } from "../state";
import { MACHINE_CODE, MIR, TREE, type View, type ViewOptions, getStage } from "./views";

export interface PaneState extends ViewOptions {
  /** Identifies the pane when the other one closes. */
  id: number;
  view: View;
  level: OptLevel;
}

let nextId = 0;

function createPane(settings: Omit<PaneState, "id">): PaneState {
  return { ...settings, id: nextId++ };
}

export const panes = signal([createPane({ view: TREE.views[0], level: "O0" })]);

effect(() => {
  visibleOutputs.value = panes.value.map(({ level, view }) => ({ level, phases: view.requiredPhases }));
});

export function replacePanes(settings: Omit<PaneState, "id">[]): void {
  panes.value = settings.map(createPane);
}

export function updatePane(id: number, changes: Partial<PaneState>): void {
  panes.value = panes.value.map((pane) => (pane.id === id ? { ...pane, ...changes } : pane));
}

export function openSecondPane(first: PaneState): void {
  const { views } = getStage(first.view) === MIR ? MACHINE_CODE : MIR;
  panes.value = [first, createPane({ ...first, view: views[0] })];
}

export function closePane(id: number): void {
  panes.value = panes.value.filter((pane) => pane.id !== id);
}

/** Returns the level of the panes, or undefined if they have different levels. */
export function getCommonLevel(): OptLevel | undefined {
  const level = panes.value[0]?.level;
  return panes.value.every((pane) => pane.level === level) ? level : undefined;
}

export function setCommonLevel(level: OptLevel): void {
  panes.value = panes.value.map((pane) => ({ ...pane, level }));
}
