// Selection of one function from a listing, by name.

import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { useFocusSubscription, useMarkPredicate } from "../linking";
import type { EliminatedFunction, FunctionListing } from "../protocol";
import { type Item, createSpanMatcher, findPrimaryItems } from "../spans";
import { describeElimination, labelFunctions } from "./functions";
import type { ViewContext } from "./views";

interface FunctionPicker {
  /** The index of the selected function. It is past the end of `functions` for an eliminated one. */
  index: number;
  /** Identifies the selected function across compilations. */
  label: string | undefined;
  picker: JSX.Element;
  /** The content to show if the selected function has no code. */
  placeholder: JSX.Element;
}

/** Switches to the function of a focused span. */
export function useFunctionPicker(
  functions: FunctionListing[],
  eliminated: EliminatedFunction[],
  { functionName, setOptions }: ViewContext,
): FunctionPicker {
  const { labels, items } = useMemo(() => {
    const groups = [...functions.map(({ lines }) => lines), ...eliminated.map(({ span }) => [{ span }])];
    return {
      labels: labelFunctions([...functions, ...eliminated]),
      items: groups.flatMap((lines: Item[], owner) => lines.map((line) => ({ ...line, owner }))),
    };
  }, [functions, eliminated]);
  // While no function has the name, as during a rename, the previous index applies.
  const selected = useRef(0);
  const namedIndex = labels.indexOf(functionName ?? "");
  const index = (selected.current =
    namedIndex >= 0 ? namedIndex : Math.max(0, Math.min(selected.current, labels.length - 1)));

  useFocusSubscription(selected, items, (focus, isRepeat) => {
    if (isRepeat) return;
    const owners = findPrimaryItems(items.filter(createSpanMatcher(items, focus)), focus).map(
      ({ owner }) => owner,
    );
    if (owners[0] !== undefined && !owners.includes(selected.current))
      setOptions({ functionName: labels[owners[0]] });
  });
  const markedOwners = items.filter(useMarkPredicate(items)).map(({ owner }) => owner);

  const renderOption = (label: string): JSX.Element => <option value={label}>{label}</option>;
  const picker = (
    <>
      <select
        aria-label="Function"
        value={labels[index]}
        onChange={(event) => setOptions({ functionName: event.currentTarget.value })}
      >
        {labels.slice(0, functions.length).map(renderOption)}
        {eliminated.length > 0 && (
          <optgroup label="No code at this level">
            {labels.slice(functions.length).map(renderOption)}
          </optgroup>
        )}
      </select>
      {markedOwners[0] !== undefined && !markedOwners.includes(index) && (
        <span class="offscreen elsewhere">Marked in {labels[markedOwners[0]]}</span>
      )}
    </>
  );
  const absent = eliminated[index - functions.length];
  const placeholder = (
    <p class="empty">{absent ? describeElimination(absent) : "The program has no code."}</p>
  );
  return { index, label: labels[index], picker, placeholder };
}
