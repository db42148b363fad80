// Loaded into every Node.js that runs in a copy. It notes each file that is read from the original
// project, and which test reaches which of the probes in the copy's code.
const fs = require("node:fs");
const { fileURLToPath } = require("node:url");

const { LADDER_ORIGINAL: original, LADDER_OUTSIDE: outside, LADDER_PROBES: probes } = process.env;
const append = fs.appendFileSync;
const MOST_STACKS = 10;

function watch(owner, name) {
  const read = owner[name];
  owner[name] = function (file, ...rest) {
    const path = file instanceof URL && file.protocol === "file:" ? fileURLToPath(file) : file;
    if (typeof path === "string" && path.startsWith(`${original}/`)) {
      if (!path.includes("/node_modules/")) append(outside, `\t${path}\n`);
    }
    return read.call(this, file, ...rest);
  };
}

// The file and the title of the running test. Outside a test, the title is empty.
function runningTest(global) {
  const vitest = global.__vitest_worker__;
  if (vitest) {
    const names = [];
    const test = vitest.current?.type === "test" ? vitest.current : null;
    for (let task = test; task && !task.filepath; task = task.suite) names.unshift(task.name);
    return [vitest.filepath ?? "", names.join(" ")];
  }
  const jest = global[Symbol.for("$$jest-matchers-object")]?.state;
  return [jest?.testPath ?? "", jest?.currentTestName ?? ""];
}

// Whether a matcher such as `toThrow` is calling the code.
function isErrorExpected() {
  const { stackTraceLimit, prepareStackTrace } = Error;
  Error.stackTraceLimit = Infinity;
  Error.prepareStackTrace = (_, frames) => frames.map((frame) => frame.getFunctionName()).join();
  const names = new Error().stack;
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  return /throw/i.test(names);
}

if (original && outside) {
  watch(fs, "readFileSync");
  watch(fs.promises, "readFile");
  require("node:module").syncBuiltinESMExports();
}

if (probes) {
  let last, seen;
  // On `process`, which is all of ours that Jest copies into a test's globals.
  process.ladderProbe = (global, number) => {
    const jest = global[Symbol.for("$$jest-matchers-object")]?.state;
    const now = global.__vitest_worker__?.current ?? jest?.currentTestName ?? jest;
    if (!seen || now !== last) [last, seen] = [now, new Map()];
    const calls = seen.get(number) ?? 0;
    if (calls > MOST_STACKS) return;
    // A probe that runs too often to look at each stack may have run there.
    const isThrowing = calls === MOST_STACKS || isErrorExpected();
    seen.set(number, isThrowing ? Infinity : calls + 1);
    if (calls && !isThrowing) return;
    append(probes, `${JSON.stringify([...runningTest(global), number, isThrowing])}\n`);
  };
}
