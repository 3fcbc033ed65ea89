// Shared test fixtures: the binary under test, and programs in a temporary directory.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after } from "node:test";

export const ROOT = resolve(__dirname, "..");
export const BROLGA = process.env.BROLGA ?? resolve(ROOT, "../../../target/debug/brolga");

export const temporaryDirectory = mkdtempSync(join(tmpdir(), "brolga-"));
after(() => rmSync(temporaryDirectory, { recursive: true }));

export function writeProgram(name: string, text: string): string {
  writeFileSync(join(temporaryDirectory, name), text);
  return join(temporaryDirectory, name);
}
