// `brolga dap`, driven by VS Code's own test client.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { type TestContext, test } from "node:test";
import { DebugClient } from "@vscode/debugadapter-testsupport";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { BROLGA, temporaryDirectory, writeProgram } from "./support";

const TIMEOUT_MS = 60_000;
const threadId = 1;

const ACCOUNT = writeProgram(
  "account.lox",
  `class Account {}
fun deposit(account, amount) {
  account.balance = account.balance + amount;
  return account.balance;
}
var mine = Account();
mine.balance = 0;
for (var i = 1; i <= 3; i = i + 1) {
  print deposit(mine, i * 10);
}
print "done";
`,
);

class TestClient extends DebugClient {
  output = "";

  static async start(context: TestContext): Promise<TestClient> {
    const client = new TestClient(BROLGA, "dap", "brolga");
    client.defaultTimeout = TIMEOUT_MS;
    client.on("output", (event: DebugProtocol.OutputEvent) => (client.output += event.body.output));
    await client.start();
    context.after(() => client.stop());
    return client;
  }

  static async launchAndStopOnEntry(
    context: TestContext,
    program: string,
    options: object = {},
  ): Promise<TestClient> {
    const client = await TestClient.start(context);
    const launch = client.launch({ program, stopOnEntry: true, ...options });
    await Promise.all([client.configurationSequence(), launch, client.assertStoppedLocation("entry", {})]);
    return client;
  }

  /** Sends `command`, and returns the reason and line of the next stopped event. */
  async requestAndWaitForStop(command: string, args: object = { threadId }): Promise<string> {
    const [stopped] = await Promise.all([this.waitForEvent("stopped"), this.customRequest(command, args)]);
    return `${(stopped as DebugProtocol.StoppedEvent).body.reason} ${(await this.getStackFrames())[0]?.line}`;
  }

  async getStackFrames(): Promise<DebugProtocol.StackFrame[]> {
    return (await this.stackTraceRequest({ threadId })).body.stackFrames;
  }

  async evaluateExpression(expression: string, frameId?: number): Promise<string> {
    return (await this.evaluateRequest({ expression, frameId })).body.result;
  }

  async getScopeReference(index: number, frameId = 1): Promise<number> {
    return (await this.scopesRequest({ frameId })).body.scopes[index]?.variablesReference ?? 0;
  }

  async listVariables(args: DebugProtocol.VariablesArguments): Promise<string[]> {
    return (await this.variablesRequest(args)).body.variables.map(({ name, value }) => `${name} = ${value}`);
  }
}

test("a program runs to its end, with its output and status", async (context) => {
  const client = await TestClient.start(context);
  const program = writeProgram("exits.lox", 'print "bye"; exit(3);');
  const [exited] = await Promise.all([
    client.waitForEvent("exited"),
    client.waitForEvent("terminated"),
    client.configurationSequence(),
    client.launch({ program }),
  ]);
  assert.deepEqual([client.output, exited.body], ["bye\n", { exitCode: 3 }]);
});

test("breakpoints are hit in both directions", async (context) => {
  const client = await TestClient.start(context);
  await client.hitBreakpoint({ program: ACCOUNT }, { path: ACCOUNT, line: 4 });
  assert.equal(await client.requestAndWaitForStop("continue"), "breakpoint 4");
  assert.equal(await client.evaluateExpression("amount"), "20");
  assert.equal(await client.requestAndWaitForStop("reverseContinue"), "breakpoint 4");
  assert.equal(await client.evaluateExpression("amount"), "10");
  assert.equal(await client.requestAndWaitForStop("reverseContinue"), "entry 1");
});

test("breakpoints can be set before the launch, and on the first step", async (context) => {
  const client = await TestClient.start(context);
  await client.initializeRequest();
  const response = await client.setBreakpointsRequest({
    source: { path: ACCOUNT },
    breakpoints: [{ line: 1 }, { line: 99 }],
  });
  assert.deepEqual(
    response.body.breakpoints.map(({ verified }) => verified),
    [true, false],
  );
  await client.configurationDoneRequest();
  assert.equal(await client.requestAndWaitForStop("launch", { program: ACCOUNT }), "breakpoint 1");
});

test("stepBack undoes next, out of a function too", async (context) => {
  const client = await TestClient.launchAndStopOnEntry(context, ACCOUNT);
  await client.setFunctionBreakpointsRequest({
    breakpoints: [{ name: "deposit", condition: "amount == 20" }],
  });
  assert.equal(await client.requestAndWaitForStop("continue"), "function breakpoint 3");
  await client.setFunctionBreakpointsRequest({ breakpoints: [] });
  for (const line of [4, 4, 9]) assert.equal(await client.requestAndWaitForStop("next"), `step ${line}`);
  for (const line of [4, 4, 3]) assert.equal(await client.requestAndWaitForStop("stepBack"), `step ${line}`);
  assert.equal(await client.requestAndWaitForStop("stepOut"), "step 9");
  assert.deepEqual(await client.listVariables({ variablesReference: await client.getScopeReference(0) }), [
    "i = 2",
    "(result) = 30",
  ]);
  for (const line of [8, 8, 9, 8]) assert.equal(await client.requestAndWaitForStop("next"), `step ${line}`);
  for (const line of [9, 8, 8, 9])
    assert.equal(await client.requestAndWaitForStop("stepBack"), `step ${line}`);
  assert.equal(await client.requestAndWaitForStop("stepIn"), "step 3");
  assert.equal(client.output, "10\n30\n60\n");
});

test("each frame has its own variables", async (context) => {
  const client = await TestClient.start(context);
  await client.hitBreakpoint({ program: ACCOUNT }, { path: ACCOUNT, line: 3 });
  const frames = await client.getStackFrames();
  assert.deepEqual(
    frames.map(({ name, line }) => `${name} ${line}`),
    ["deposit 3", "script 9"],
  );
  assert.deepEqual(await client.listVariables({ variablesReference: await client.getScopeReference(0) }), [
    "account = Account#1 {balance: 0}",
    "amount = 10",
  ]);
  assert.equal(await client.evaluateExpression("i + 1", frames[1]?.id), "2");
  await assert.rejects(client.evaluateExpression("i"), /no variable 'i'/);
  await assert.rejects(client.evaluateExpression("deposit(mine, 1)"), /side effects/);
});

test("a data breakpoint on a field works in both directions", async (context) => {
  const client = await TestClient.launchAndStopOnEntry(context, ACCOUNT, { stopAtEnd: true });
  assert.equal(await client.requestAndWaitForStop("continue"), "step 11");
  const { variablesReference } = (await client.evaluateRequest({ expression: "mine" })).body;
  const { dataId } = (await client.dataBreakpointInfoRequest({ variablesReference, name: "balance" })).body;
  await client.setDataBreakpointsRequest({ breakpoints: [{ dataId: dataId ?? "" }] });
  assert.equal(await client.requestAndWaitForStop("reverseContinue"), "data breakpoint 3");
  assert.equal(await client.evaluateExpression("mine.balance"), "30");
  assert.equal(await client.requestAndWaitForStop("continue"), "data breakpoint 4");
  assert.equal(await client.evaluateExpression("mine.balance"), "60");
});

test("long lists are paginated", async (context) => {
  const client = await TestClient.start(context);
  const program = writeProgram("long.fun", "proc main() [\n  xs = range(50000)\n  print(count(xs))\n]\n");
  await client.hitBreakpoint({ program }, { path: program, line: 3 });
  const [xs] = (await client.variablesRequest({ variablesReference: await client.getScopeReference(0) })).body
    .variables;
  assert.equal(xs?.indexedVariables, 50000);
  const page = await client.listVariables({
    variablesReference: xs.variablesReference,
    filter: "indexed",
    start: 49998,
    count: 100,
  });
  assert.deepEqual(page, ["49998 = 49998", "49999 = 49999"]);
  assert.deepEqual(
    await client.listVariables({ variablesReference: xs.variablesReference, filter: "named" }),
    [],
  );
});

test("a map's entries can be evaluated, watched and paginated", async (context) => {
  const client = await TestClient.start(context);
  const program = writeProgram(
    "maps.lox",
    `class Key {} var large = {}; for (var i = 0; i < 500; i += 1) large[i] = -i; large.remove(0);
var map = {1: "number", "1": "string", nil: "nil", Key(): "instance", Key: "class"};
print map;
map.remove(1);
print map;`,
  );
  await client.hitBreakpoint({ program }, { path: program, line: 3 });
  const large = (await client.evaluateRequest({ expression: "large" })).body;
  assert.equal(large.indexedVariables, 499);
  assert.deepEqual(await client.listVariables({ ...large, filter: "indexed", start: 497, count: 100 }), [
    "498 = -498",
    "499 = -499",
  ]);

  const { variablesReference } = (await client.evaluateRequest({ expression: "map" })).body;
  const entries = (await client.variablesRequest({ variablesReference })).body.variables;
  assert.deepEqual(
    entries.map(({ name, evaluateName }) => [name, evaluateName]),
    [
      ["1", "#2[1]"],
      ['"1"', '#2["1"]'],
      ["nil", "#2[nil]"],
      ["Key#3", "#2[#3]"],
      ["Key", undefined],
    ],
  );
  for (const { evaluateName, value } of entries)
    if (evaluateName) assert.equal(await client.evaluateExpression(evaluateName), value);
  const { dataId } = (await client.dataBreakpointInfoRequest({ variablesReference, name: "1" })).body;
  await client.setDataBreakpointsRequest({ breakpoints: [{ dataId: dataId ?? "" }] });
  assert.equal(await client.requestAndWaitForStop("continue"), "data breakpoint 5");
});

test("an endless loop can be paused, or given a breakpoint as it runs", async (context) => {
  const program = writeProgram("endless.lox", "var n = 0;\nwhile (true) {\n  n = n + 1;\n}\n");
  const client = await TestClient.launchAndStopOnEntry(context, program);
  const [, threads] = await Promise.all([client.continueRequest({ threadId }), client.threadsRequest()]);
  assert.equal(threads.body.threads.length, 1);
  assert.match(await client.requestAndWaitForStop("pause"), /^pause [23]$/);
  assert.ok(Number(await client.evaluateExpression("n")) > 0);
  await client.continueRequest({ threadId });
  assert.equal(
    await client.requestAndWaitForStop("setBreakpoints", {
      source: { path: program },
      breakpoints: [{ line: 3 }],
    }),
    "breakpoint 3",
  );
});

test("a trace stops at its failure, and brings its own source", async (context) => {
  const text = "var c = getc();\nprint c + nil;\n";
  const program = writeProgram("gone.lox", text);
  assert.equal(spawnSync(BROLGA, ["record", program, "-o", `${program}.trace`], { input: "A" }).status, 70);
  rmSync(program);
  const client = await TestClient.launchAndStopOnEntry(context, `${program}.trace`);
  assert.equal(await client.requestAndWaitForStop("continue"), "exception 2");
  assert.match((await client.exceptionInfoRequest({ threadId })).body.description ?? "", /Operands must be/);
  assert.equal(await client.evaluateExpression("c"), "65");
  const sourceReference = (await client.getStackFrames())[0]?.source?.sourceReference ?? 0;
  assert.equal((await client.sourceRequest({ sourceReference })).body.content, text);
});

test("the debug console accepts query and stepping commands", async (context) => {
  const client = await TestClient.launchAndStopOnEntry(context, ACCOUNT);
  const { result } = (await client.evaluateRequest({ expression: ":printed 4", context: "repl" })).body;
  const continued = client.waitForEvent("continued");
  assert.equal(
    await client.requestAndWaitForStop("evaluate", {
      expression: `:goto ${result.split(" ")[1]}`,
      context: "repl",
    }),
    "goto 11",
  );
  await continued;
});

test("a compile error also goes to the debug console", async (context) => {
  const client = await TestClient.start(context);
  await client.initializeRequest();
  const outputEvent = client.waitForEvent("output") as Promise<DebugProtocol.OutputEvent>;
  await assert.rejects(client.customRequest("launch", { program: writeProgram("bad.lox", "print;") }));
  assert.match((await outputEvent).body.output, /bad.lox:1:6: error/);
});

test("bad requests are rejected with the reason", async (context) => {
  const client = await TestClient.start(context);
  await client.initializeRequest();
  await assert.rejects(client.nextRequest({ threadId }), /no program has been launched/);
  await assert.rejects(client.customRequest("launch", {}), /missing field `program`/);
  await assert.rejects(client.customRequest("launch", { program: "absent.lox" }), /cannot read .*absent.lox/);
  await assert.rejects(
    client.customRequest("launch", { program: writeProgram("bad.lox", "print;") }),
    /bad.lox:1:6: error/,
  );
  const program = writeProgram("extended.lox", "print 1 ? 2 : 3;");
  await assert.rejects(client.customRequest("launch", { program, std: "book" }), /Unexpected character/);
  await assert.rejects(client.customRequest("launch", { program, std: "c99" }), /"extended" or "book"/);
  await assert.rejects(client.customRequest("fly"), /no request 'fly'/);
});

const LIBRARY_TEXT = "fun load(path) {\n  return readFile(path);\n}\n";
const IMPORTER_TEXT = 'import "library.lox";\nvar text = load(args()[0]);\nprint text;\n';

test("each file has its own breakpoints, and the program has arguments and files", async (context) => {
  const [library, program] = [
    writeProgram("library.lox", LIBRARY_TEXT),
    writeProgram("importer.lox", IMPORTER_TEXT),
  ];
  writeProgram("data.txt", "contents");
  const client = await TestClient.start(context);
  await client.initializeRequest();
  const setBreakpoint = async (path: string, line: number): Promise<number | undefined> =>
    (await client.setBreakpointsRequest({ source: { path }, breakpoints: [{ line }] })).body.breakpoints[0]
      ?.id;
  const ids = [await setBreakpoint(library, 2), await setBreakpoint(program, 2)];
  assert.notEqual(ids[0], ids[1]);
  await client.customRequest("launch", { program, args: ["data.txt"], cwd: temporaryDirectory });
  const [stopped] = await Promise.all([client.waitForEvent("stopped"), client.configurationDoneRequest()]);
  assert.deepEqual((stopped as DebugProtocol.StoppedEvent).body.hitBreakpointIds, [ids[1]]);

  await setBreakpoint(program, 3);
  assert.equal(await client.requestAndWaitForStop("continue"), "breakpoint 2");
  const paths = (await client.getStackFrames()).map((frame) => frame.source?.path);
  assert.deepEqual(paths, [library, program]);
  assert.equal(await client.requestAndWaitForStop("continue"), "breakpoint 3");
  assert.equal(await client.evaluateExpression("text"), '"contents"');
});

test("an export does not replace a file that an argument names", async (context) => {
  const dataPath = writeProgram("argument.txt", "contents");
  const client = await TestClient.start(context);
  await client.initializeRequest();
  await client.configurationDoneRequest();
  const launch = { program: ACCOUNT, args: ["argument.txt"], cwd: temporaryDirectory, stopOnEntry: true };
  await client.requestAndWaitForStop("launch", launch);
  await assert.rejects(
    client.evaluateRequest({ expression: `:export ${dataPath}`, context: "repl" }),
    /another input/,
  );
  assert.equal(readFileSync(dataPath, "utf8"), "contents");
});

test("a trace supplies an imported file that no longer exists", async (context) => {
  const library = writeProgram("library.lox", LIBRARY_TEXT);
  const program = writeProgram("importer.lox", IMPORTER_TEXT);
  spawnSync(BROLGA, ["record", program, "-o", `${program}.trace`, program]);
  rmSync(library);
  const client = await TestClient.launchAndStopOnEntry(context, `${program}.trace`);
  const source = (await client.getStackFrames())[0]?.source ?? {};
  const { body } = await client.sourceRequest({ source, sourceReference: source.sourceReference ?? 0 });
  assert.deepEqual([source.name, body.content], ["library.lox", LIBRARY_TEXT]);
  await client.setBreakpointsRequest({ source, breakpoints: [{ line: 2 }] });
  assert.equal(await client.requestAndWaitForStop("continue"), "breakpoint 2");
  assert.equal((await client.getStackFrames())[1]?.source?.path, program);
});
