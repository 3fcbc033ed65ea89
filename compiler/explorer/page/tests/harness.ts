// Starts `brolga explore` and Chromium.

import assert from "node:assert/strict";
import { type ChildProcess, type SpawnSyncReturns, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { type Browser, chromium, firefox } from "playwright-core";

export const BROLGA = process.env.BROLGA ?? resolve(import.meta.dirname, "../../../../target/debug/brolga");

export const EXAMPLES = resolve(import.meta.dirname, "../../../../examples");

const temporaryDirectory = mkdtempSync(join(tmpdir(), "brolga-explorer-"));
process.on("exit", () => rmSync(temporaryDirectory, { recursive: true }));

/** Writes a file that is deleted when this process exits, and returns its path. */
export function writeTemporaryFile(name: string, content: string | Buffer): string {
  writeFileSync(join(temporaryDirectory, name), content);
  return join(temporaryDirectory, name);
}

export interface Server {
  url: URL;
  process: ChildProcess;
}

export async function spawnServer(...options: string[]): Promise<Server> {
  const child = spawn(BROLGA, ["explore", "--no-open", ...options], { stdio: ["ignore", "pipe", "ignore"] });
  await once(child, "spawn");
  process.on("exit", () => child.kill());
  for await (const line of createInterface(child.stdout)) return { url: new URL(line), process: child };
  assert.fail(`\`${BROLGA} explore\` printed no URL`);
}

/** Returns the path in the environment variable `variable`, or else that of the program `name`. */
function findBrowser(name: string, variable: string): string {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((directory) => join(directory, name));
  const path = process.env[variable] ?? candidates.find(existsSync);
  assert(path, `install ${name}, or set ${variable} to a browser's path`);
  return path;
}

export function launchBrowser(): Promise<Browser> {
  return chromium.launch({
    executablePath: findBrowser("chromium", "CHROMIUM"),
    args: ["--disable-gpu", "--disable-quic"],
  });
}

/** The channel selects WebDriver BiDi, which drives an unpatched Firefox. */
export function launchFirefox(): Promise<Browser> {
  return firefox.launch({ channel: "moz-firefox", executablePath: findBrowser("firefox-esr", "FIREFOX") });
}

/** Runs `brolga` with `args`, and waits for it to exit. */
export function runBrolga(...args: string[]): SpawnSyncReturns<string> {
  return runBrolgaWithInput("", ...args);
}

export function runBrolgaWithInput(input: string, ...args: string[]): SpawnSyncReturns<string> {
  return spawnSync(BROLGA, args, { input, encoding: "utf8", maxBuffer: Infinity });
}
