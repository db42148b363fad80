// Keeps Vitest and one of its workers alive. The worker is given one test file many times over,
// and before each turn vitest_setup.mjs waits there to be told which tests to run.
import { copyFileSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { BroadcastChannel } from "node:worker_threads";
import { serve } from "./channel.mjs";

const TURNS = 200; // after which a new worker takes over
const [home, ...args] = process.argv.slice(2);
const entry = createRequire(`${home}/package.json`).resolve("vitest/package.json");
const api = await import(new URL("dist/node.js", pathToFileURL(entry)));

process.env.TEST = process.env.VITEST = "true";
process.env.NODE_ENV ??= "test";
const { options } = api.parseCLI(["vitest", "run", ...args]);
const overrides = { watch: false, reporters: [{}], coverage: { enabled: false }, cache: false };
const oneWorker = { pool: "threads", isolate: false, maxWorkers: 1, fileParallelism: false };
const vitest = await api.createVitest("test", { ...options, ...overrides, ...oneWorker });
await (vitest.standalone ?? vitest.init).call(vitest);

const setup = `${process.cwd()}/.evidence-ladder-setup.mjs`; // Vite loads nothing from elsewhere
for (const project of vitest.projects) {
  const beforeVersion4 = { poolOptions: { threads: { isolate: false, singleThread: true } } };
  Object.assign(project.config, oneWorker, beforeVersion4, { bail: 0 });
  project.config.setupFiles.unshift(setup);
  project.config.sequence.setupFiles = "list";
}
const specifications = await vitest.globTestSpecifications();

const channel = new BroadcastChannel("evidence-ladder");
let heard;
channel.onmessage = ({ data }) => heard(data);
const nextMessage = () => new Promise((resolve) => (heard = resolve));

let worker = null;
let mutated = null;

const specificationOf = (file) => specifications.find((one) => one.moduleId === file);
const isPlain = (file) => !/\.(do)?mock\(|@\w+-environment/i.test(readFileSync(file, "utf8"));

// From version 4, a worker can turn to another file, if neither leaves it in a state of its own.
function canTake(file) {
  if (worker.turns + 2 > TURNS) return false;
  if (worker.file === file) return true;
  const isAlike = specificationOf(file).project === specificationOf(worker.file).project;
  return parseInt(api.version) >= 4 && isAlike && [file, worker.file].every(isPlain);
}

async function startWorker(file) {
  const specification = specificationOf(file);
  const ready = nextMessage();
  const ended = vitest.runTestSpecifications(Array(TURNS + 1).fill(specification));
  worker = { file, turns: 0, ended: ended.then(() => null) };
  await Promise.race([ready, worker.ended]);
}

async function endWorker() {
  channel.postMessage({ end: true });
  await worker.ended;
  worker = null;
}

await serve(async (file, titles, order) => {
  copyFileSync(new URL("vitest_setup.mjs", import.meta.url), setup); // the copy is put back each time
  const changed = [mutated, order.file].filter(Boolean);
  for (const path of changed) vitest.invalidateFile(path);
  mutated = order.file;
  if (worker && !canTake(file)) await endWorker();
  if (!worker) await startWorker(file);
  worker.turns += worker.file === file ? 1 : 2;
  worker.file = file;
  const result = nextMessage();
  channel.postMessage({ file, titles, changed });
  return (await Promise.race([result, worker.ended])) ?? process.exit();
});
