// Tabs and switches.

import type { ComponentChildren, JSX } from "preact";
import { useId } from "preact/hooks";

export interface Choice<Value> {
  value: Value;
  label: ComponentChildren;
  title?: string;
}

interface Props<Value> {
  label: string;
  variant: "tabs" | "switch" | "steps";
  choices: Choice<Value>[];
  value: Value | undefined;
  onChange: (value: Value) => void;
}

/** A radio group. Native radio buttons provide the keyboard navigation. */
export function Choices<Value>({ label, variant, choices, value, onChange }: Props<Value>): JSX.Element {
  const name = useId();
  return (
    <div class={`choices ${variant}`} role="radiogroup" aria-label={label}>
      {choices.map((choice) => (
        <label title={choice.title}>
          <input
            type="radio"
            name={name}
            checked={choice.value === value}
            onChange={() => onChange(choice.value)}
          />
          {choice.label}
        </label>
      ))}
    </div>
  );
}
