// The first setup file of a warm Vitest worker: see vitest_server.mjs. It reports on the turn
// before, waits for the next order, and skips the tests that were not ordered.
import { BroadcastChannel } from "node:worker_threads";
import { beforeAll, vi } from "vitest";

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
if (!state.order?.end) {
  state.order = await new Promise((resolve) => {
    state.channel.onmessage = ({ data }) => resolve(data);
    state.channel.postMessage(lastResult());
  });
}
if (state.order.end) {
  state.channel.close();
  globalThis.__vitest_worker__.ctx.files.length = 0;
  throw new Error("This worker has no more turns.");
}
state.file = null;
vi.unstubAllEnvs();
vi.unstubAllGlobals();
vi.resetModules();
const modules = globalThis.__vitest_worker__.evaluatedModules; // from version 4, it keeps their code
for (const path of state.order.changed) {
  for (const module of modules?.getModulesByFile(path) ?? []) modules.invalidateModule(module);
}

beforeAll(() => {
  state.file = globalThis.__vitest_worker__.current;
  for (const [title, test] of testsIn(state.file)) {
    if (!state.order.titles.includes(title)) test.mode = "skip";
  }
});
