// The card that holds the editor, and the choice of language and example.

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { isExported, initialState } from "../compiler";
import { selectSpan } from "../linking";
import { input, listEntries, openEntry, program, selectedKey, switchLanguage } from "../selection";
import { result } from "../state";
import { OffscreenMarks } from "../widgets/OffscreenMarks";
import { createEditor, markDirection } from "./view";

export function Source(): JSX.Element {
  const editorHost = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (editorHost.current) createEditor(editorHost.current);
  }, []);
  return (
    <section class="card source" aria-label="Program">
      <header>{isExported ? <Title /> : <Pickers />}</header>
      <div class="viewport">
        <div class="editor" ref={editorHost} />
        <OffscreenMarks directions={[markDirection.value]} />
      </div>
      <Problems />
      <Input />
    </section>
  );
}

function Title(): JSX.Element {
  return (
    <>
      <h2>{initialState.document?.name}</h2>
      <span class="note">
        Read-only. To edit, run <code>brolga explore</code>.
      </span>
    </>
  );
}

function Pickers(): JSX.Element {
  const { language } = program.value;
  return (
    <>
      <select
        aria-label="Language"
        value={language}
        onChange={(event) => switchLanguage(event.currentTarget.value)}
      >
        {initialState.languages.map(({ name, title }) => (
          <option value={name}>{title}</option>
        ))}
      </select>
      <select
        aria-label="Example"
        value={selectedKey.value ?? ""}
        onChange={(event) => openEntry({ language, key: event.currentTarget.value })}
      >
        <option value="" hidden>
          Examples
        </option>
        {listEntries(language).map(({ key, name }) => (
          <option key={key} value={key}>
            {name}
          </option>
        ))}
      </select>
    </>
  );
}

function Problems(): JSX.Element {
  const compiled = result.value;
  const getLineNumber = (offset: number): number =>
    compiled?.program.text.slice(0, offset).split("\n").length ?? 1;
  return (
    <div class="problems" role="log" aria-label="Problems">
      {compiled?.problems.map(({ message, help, span }) => (
        <button onClick={() => selectSpan(span)}>
          <b>Line {getLineNumber(compiled.offsets.toEditorRange(span).from)}</b> {message}{" "}
          {help && <i>{help}</i>}
        </button>
      ))}
    </div>
  );
}

function Input(): JSX.Element {
  const detailsElement = useRef<HTMLDetailsElement>(null);
  const hasInput = input.value !== "";
  useLayoutEffect(() => {
    if (detailsElement.current && hasInput) detailsElement.current.open = true;
  }, [hasInput]);
  return (
    <details class="input" ref={detailsElement}>
      <summary>Standard input</summary>
      <textarea
        aria-label="Standard input"
        rows={2}
        spellcheck={false}
        readOnly={isExported}
        value={input.value}
        onInput={(event) => (input.value = event.currentTarget.value)}
      />
    </details>
  );
}
