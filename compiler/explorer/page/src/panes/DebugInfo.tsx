// The line table and variable locations of one function, beside its machine code.

import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import { selectSpan, hoveredSpan, useHighlightClasses } from "../linking";
import type {
  EliminatedFunction,
  FunctionListing,
  FunctionReport,
  DebugReport,
  VariableReport,
  Span,
} from "../protocol";
import { isSameSpan } from "../spans";
import { Rows } from "../widgets/Rows";
import { CodeText } from "./Listing";
import { useFunctionPicker } from "./useFunction";
import { type ColumnGroup, groupVariables } from "./variableColumns";
import type { ViewContext } from "./views";

/** A bar repeats its label every `LABEL_ROWS` rows, after the first `LABEL_BYTES` of its range. */
const [LABEL_ROWS, LABEL_BYTES] = [10, 24];

interface Row {
  text: string;
  span: Span | null;
  offset: number;
  nextOffset: number;
  entry?: FunctionReport["lines"][number];
}

/** Returns the listing of each function in `report`. Built-ins have no entry there, and names can repeat. */
function matchListings(report: DebugReport, functions: FunctionListing[]): FunctionListing[] {
  const byName = Map.groupBy(functions, ({ name }) => name);
  return report.functions.map(({ name, lines }) => {
    const candidates = byName.get(name) ?? [];
    const sharesSource = (code: FunctionListing): boolean =>
      code.lines.some(({ span }) => span && lines.some((entry) => isSameSpan(entry.span, span)));
    return candidates.splice(Math.max(0, candidates.findIndex(sharesSource)), 1)[0] ?? { name, lines: [] };
  });
}

function buildRows(code: FunctionListing, { lines, size }: FunctionReport): Row[] {
  const entries = new Map(lines.map((entry) => [entry.offset, entry]));
  const offsets = code.lines.map(({ text }) => parseInt(text, 16));
  return code.lines.map((line, index) => {
    const offset = offsets[index] ?? 0;
    return { ...line, offset, nextOffset: offsets[index + 1] ?? size, entry: entries.get(offset) };
  });
}

function LocationBar({
  variable,
  row,
  index,
}: {
  variable: VariableReport;
  row: Row;
  index: number;
}): JSX.Element {
  const location = variable.locations.find(
    ({ start = 0, end = Infinity }) => start <= row.offset && row.offset < end,
  );
  if (!location) return <span class="lane" />;
  const rangeStart = location.start ?? 0;
  const [isFirst, isLast] = [rangeStart === row.offset, (location.end ?? Infinity) <= row.nextOffset];
  return (
    <span
      class={`lane bar ${location.kind}${isFirst ? " first" : ""}${isLast ? " last" : ""}`}
      title={`${variable.name}: ${location.text}`}
      {...createLinkHandlers(variable)}
    >
      {(isFirst || (index % LABEL_ROWS === 0 && row.offset - rangeStart > LABEL_BYTES)) && location.text}
    </span>
  );
}

function createLinkHandlers({ span }: VariableReport): {
  onMouseMove(event: Event): void;
  onClick(event: Event): void;
} {
  return {
    onMouseMove(event) {
      event.stopPropagation();
      hoveredSpan.value = span;
    },
    onClick(event) {
      event.stopPropagation();
      selectSpan(span);
    },
  };
}

function Table({
  code,
  functionReport,
}: {
  code: FunctionListing;
  functionReport: FunctionReport;
}): JSX.Element {
  const rows = useMemo(() => buildRows(code, functionReport), [code, functionReport]);
  const { groups, omittedCount } = useMemo(() => groupVariables(functionReport), [functionReport]);
  const getHighlightClasses = useHighlightClasses(
    useMemo(() => groups.flatMap(({ columns }) => columns), [groups]),
  );
  const renderGroups = (render: (group: ColumnGroup) => ComponentChildren): JSX.Element[] =>
    groups.map((group) => (
      <span
        class={group.isInlined ? "lanes inlined" : "lanes"}
        style={{ "--column-width": `${group.columnWidth}ch`, "--column-count": group.columns.length }}
      >
        {render(group)}
      </span>
    ));
  const headers = [
    <>
      <span class="entry" />
      <span class="code" />
      {renderGroups(({ label }) => (
        <span class="owner">{label}</span>
      ))}
    </>,
    <>
      <span class="entry">Line</span>
      <span class="code">Instruction</span>
      {renderGroups(({ columns }) =>
        columns.map((variable) => (
          <span
            class={`lane${getHighlightClasses(variable)}`}
            title={`${variable.name}: ${variable.type}`}
            {...createLinkHandlers(variable)}
          >
            {variable.name}
          </span>
        )),
      )}
      {omittedCount > 0 && ` and ${omittedCount} more`}
    </>,
  ];
  const renderRow = (row: Row, index: number): JSX.Element => (
    <>
      <span class={row.entry?.statement ? "entry statement" : "entry"}>
        {row.entry && `${row.entry.span.line}:${row.entry.span.column}`}
      </span>
      <CodeText text={row.text} />
      {renderGroups(({ columns }) =>
        columns.map((variable) => <LocationBar variable={variable} row={row} index={index} />),
      )}
    </>
  );
  return (
    <Rows
      label="Debug information"
      rows={rows}
      headers={groups.length > 0 ? headers : headers.slice(1)}
      render={renderRow}
      getRowClass={() => "described"}
    />
  );
}

export function DebugInfo({
  functions,
  report,
  eliminated,
  context,
}: {
  functions: FunctionListing[];
  report: DebugReport;
  eliminated: EliminatedFunction[];
  context: ViewContext;
}): JSX.Element {
  const listings = useMemo(() => matchListings(report, functions), [report, functions]);
  const { index, label, picker, placeholder } = useFunctionPicker(listings, eliminated, context);
  const [code, functionReport] = [listings[index], report.functions[index]];
  return (
    <>
      <div class="toolbar">
        {picker}
        <span class="legend register">register</span>
        <span class="legend stack">stack slot</span>
        <span class="legend constant">constant</span>
        <span class="legend statement">statement</span>
      </div>
      {code && functionReport ? (
        <Table key={label} code={code} functionReport={functionReport} />
      ) : (
        placeholder
      )}
      {report.globals.length > 0 && (
        <div class="globals" onMouseLeave={() => (hoveredSpan.value = null)}>
          Globals
          {report.globals.map((variable) => (
            <code {...createLinkHandlers(variable)}>
              <b>{variable.name}</b> {variable.locations[0]?.text}
            </code>
          ))}
        </div>
      )}
    </>
  );
}
