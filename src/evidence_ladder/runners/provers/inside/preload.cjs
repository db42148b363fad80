// Loaded into every Node.js that runs in a copy. It notes each file that is read from the original
// project, and which test reaches which of the probes in the copy's code.
const fs = require("node:fs");
const { fileURLToPath } = require("node:url");

const { LADDER_ORIGINAL: original, LADDER_OUTSIDE: outside, LADDER_PROBES: probes } = process.env;
const append = fs.appendFileSync;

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
    if (!seen || now !== last) [last, seen] = [now, new Set()];
    if (seen.has(number)) return;
    seen.add(number);
    append(probes, `${JSON.stringify([...runningTest(global), number])}\n`);
  };
}
