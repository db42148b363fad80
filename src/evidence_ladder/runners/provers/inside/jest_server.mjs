// Keeps Jest loaded in a thread. Each run still gives the test file a fresh context and modules.
import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker, isMainThread, parentPort, workerData } from "node:worker_threads";

if (isMainThread) {
  const { serve } = await import("./channel.mjs");
  const worker = new Worker(new URL(import.meta.url), { workerData: process.argv.slice(2) });
  worker.on("exit", () => process.exit());
  await once(worker, "message");
  await serve(async (file, titles) => {
    worker.postMessage({ file, titles });
    return (await once(worker, "message"))[0];
  });
} else {
  const [home, ...args] = workerData;
  const jest = createRequire(`${home}/package.json`)(home);
  const own = args.length ? await jest.buildArgv(args) : {};
  const quiet = { coverage: false, collectCoverage: false, reporters: ["summary"], silent: true };
  const oneRun = { runInBand: true, runTestsByPath: true, bail: 0, watch: false, watchAll: false };
  process.env.NODE_ENV ??= "test";
  parentPort.on("message", async ({ file, titles }) => {
    const escaped = titles.map((title) => title.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    const picked = { _: [file], testNamePattern: `^(${escaped.join("|")})$` };
    const argv = { ...own, ...quiet, ...oneRun, ...picked };
    const [result] = (await jest.runCLI(argv, [process.cwd()])).results.testResults;
    const named = (status) =>
      result.testResults.filter((test) => test.status === status).map((test) => test.fullName);
    const failed = named("failed")[0] ?? (result.testExecError ? "" : undefined);
    parentPort.postMessage({ passed: named("passed"), failed });
  });
  parentPort.postMessage("ready");
}
