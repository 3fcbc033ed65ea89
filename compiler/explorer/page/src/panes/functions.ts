// The identity of functions across compilations, and the functions that have no code.

import type { EliminatedFunction } from "../protocol";
import { numberDuplicates } from "../widgets/text";

const MAX_LISTED_CALLERS = 3;

/** Returns a unique label for each function: its name, with a number if an earlier one has that name. */
export function labelFunctions(functions: readonly { name: string }[]): string[] {
  return numberDuplicates(functions.map(({ name }) => name));
}

/** Returns a sentence that says why the function has no code. */
export function describeElimination({ name, inlined_into: callers }: EliminatedFunction): string {
  if (callers.length === 0) return `${name} was not compiled: no code that can run calls it.`;
  const otherCount = callers.length - MAX_LISTED_CALLERS;
  const names = otherCount > 1 ? [...callers.slice(0, MAX_LISTED_CALLERS), `${otherCount} others`] : callers;
  return `${name} was inlined into ${new Intl.ListFormat("en-GB").format(names)}, and has no code of its own.`;
}
