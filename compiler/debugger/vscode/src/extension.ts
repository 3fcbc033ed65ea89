// Starts `brolga dap`, and lets F5 debug the open file with no launch.json.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";

const DEBUG_TYPE = "brolga";

async function startAdapter(): Promise<vscode.DebugAdapterExecutable> {
  const path = vscode.workspace.getConfiguration(DEBUG_TYPE).get<string>("path") || "brolga";
  // If the adapter is not on the PATH, VS Code ends the session without an error message.
  await promisify(execFile)(path, ["--version"]).catch(() => {
    throw new Error(`Cannot run "${path}". Put brolga on your PATH, or set brolga.path to its full path.`);
  });
  return new vscode.DebugAdapterExecutable(path, ["dap"]);
}

function resolveConfiguration(
  workspaceFolder: vscode.WorkspaceFolder | undefined,
  configuration: vscode.DebugConfiguration,
): vscode.DebugConfiguration {
  const launch = { type: DEBUG_TYPE, request: "launch", name: "Debug this file" };
  const stopAtEnd = !configuration.noDebug;
  return {
    ...launch,
    program: "${file}",
    stopAtEnd,
    cwd: workspaceFolder?.uri.fsPath,
    ...(configuration as object),
  };
}

export function activate(context: vscode.ExtensionContext): void {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory(DEBUG_TYPE, {
      createDebugAdapterDescriptor: startAdapter,
    }),
    vscode.debug.registerDebugConfigurationProvider(DEBUG_TYPE, {
      resolveDebugConfiguration: resolveConfiguration,
    }),
  );
}
