// The first setup file of a warm Vitest worker: see vitest_server.mjs. It reports on the turn
// before, waits for the next order, and skips the tests that were not ordered.
import { BroadcastChannel } from "node:worker_threads";
import { beforeAll, vi } from "vitest";

const worker = globalThis.__vitest_worker__;
const state = (globalThis.evidenceLadder ??= { channel: new BroadcastChannel("evidence-ladder") });

function* testsIn(suite, names = []) {
  for (const task of suite.tasks) {
    if (task.tasks) yield* testsIn(task, [...names, task.name]);
    else yield [[...names, task.name].join(" "), task];
  }
}

function lastResult() {
  if (!state.file) return { passed: [], failed: "" };
  const tests = [...testsIn(state.file)];
  const titles = (outcome) =>
    tests.filter(([, test]) => test.result?.state === outcome).map(([title]) => title);
  const failed = titles("fail")[0] ?? (state.file.result?.state === "fail" ? "" : undefined);
  return { passed: titles("pass"), failed };
}

vi.useRealTimers();
if (!state.order) {
  state.order = await new Promise((resolve) => {
    state.channel.onmessage = ({ data }) => resolve(data);
    state.channel.postMessage(lastResult());
  });
}
const { order } = state;
if (order.end) {
  state.channel.close();
  worker.ctx.files.length = 0;
  throw "This worker has no more turns.";
}
if (order.file !== worker.filepath) {
  worker.ctx.files.fill({ ...worker.ctx.files[0], filepath: order.file });
  throw "The next turn is for another file.";
}
state.order = state.file = null;
vi.unstubAllEnvs();
vi.unstubAllGlobals();
vi.resetModules();
const modules = worker.evaluatedModules; // from version 4, it keeps their code
for (const path of order.changed) {
  for (const module of modules?.getModulesByFile(path) ?? []) modules.invalidateModule(module);
}

beforeAll(() => {
  state.file = worker.current;
  for (const [title, test] of testsIn(state.file)) {
    if (!order.titles.includes(title)) test.mode = "skip";
  }
});
