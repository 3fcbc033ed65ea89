// The icons, and buttons that show them.

import type { JSX } from "preact";

const PATHS = {
  run: "M2 3.5v9L8 8zM8.5 3.5v9l6-4.5z",
  save: "M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",
  play: "M5 3v10l8-5z",
  pause: "M5.5 3v10M10.5 3v10",
  back: "M10 3 5 8l5 5",
  forward: "m6 3 5 5-5 5",
  first: "M4 3v10M12 3 7 8l5 5",
  last: "M12 3v10M4 3l5 5-5 5",
  up: "m3 10 5-5 5 5",
  down: "m3 6 5 5 5-5",
  link: "m6 10 4-4M7 4.5l1.3-1.3a3.2 3.2 0 0 1 4.5 4.5L11.5 9M9 11.5l-1.3 1.3a3.2 3.2 0 0 1-4.5-4.5L4.5 7",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4",
  split: "M2 2.5h12v11H2zM8 2.5v11",
  close: "m4 4 8 8M12 4l-8 8",
  theme: "M8 2a6 6 0 1 0 6 7 4.6 4.6 0 0 1-6-7z",
};

interface Props {
  icon: keyof typeof PATHS;
  label: string;
  onClick: () => void;
  disabled?: boolean;
  showsLabel?: boolean;
}

export function IconButton({ icon, label, onClick, disabled, showsLabel }: Props): JSX.Element {
  return (
    <button class={`button ${icon}`} aria-label={label} title={label} onClick={onClick} disabled={disabled}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={PATHS[icon]} />
      </svg>
      {showsLabel && <span>{label}</span>}
    </button>
  );
}
