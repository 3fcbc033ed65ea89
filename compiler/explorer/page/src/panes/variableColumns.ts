// The variables of a function's debug information, grouped by the call that they belong to.

import type { FunctionReport, InlinedCallReport, VariableReport } from "../protocol";

/** Deep inlining can produce hundreds of variables, which are too slow to render. */
const MAX_COLUMNS = 40;
const MIN_COLUMN_CHARACTERS = 11;

export interface VariableColumn extends VariableReport {
  /** The inlined call that the variable belongs to, or null for the function's own variable. */
  call: InlinedCallReport | null;
}

export interface ColumnGroup {
  label: string;
  isInlined: boolean;
  /** The width of each of `columns`, in characters. Together they fit `label`. */
  columnWidth: number;
  columns: VariableColumn[];
}

function listVariables({ scopes }: FunctionReport): VariableColumn[] {
  const calls: (InlinedCallReport | null)[] = [];
  return scopes.flatMap(({ parent, inlined, ranges, variables }) => {
    const call = inlined ?? calls[parent ?? -1] ?? null;
    calls.push(call);
    return variables.map((variable) => ({
      ...variable,
      call,
      // A location without a range holds throughout the variable's scope.
      locations: variable.locations.flatMap((location) =>
        location.start === undefined ? ranges.map((range) => ({ ...location, ...range })) : [location],
      ),
    }));
  });
}

/** Returns the function's own variables, then those of each inlined call, and the number that exceed the limit. */
export function groupVariables(report: FunctionReport): { groups: ColumnGroup[]; omittedCount: number } {
  const variables = listVariables(report).sort(
    (first, second) => Number(!!first.call) - Number(!!second.call),
  );
  const groups = [...Map.groupBy(variables.slice(0, MAX_COLUMNS), ({ call }) => call)].map(
    ([call, columns]) => {
      const label = call ? `${call.function}, inlined at line ${call.call.line}` : report.name;
      const columnWidth = Math.max(MIN_COLUMN_CHARACTERS, Math.ceil((label.length + 2) / columns.length));
      return { label, isInlined: call !== null, columnWidth, columns };
    },
  );
  return { groups, omittedCount: Math.max(0, variables.length - MAX_COLUMNS) };
}
