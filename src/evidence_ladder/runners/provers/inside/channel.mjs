// The other end of provers/server.py: orders come in, and replies go out, as lines of JSON.
import { Socket } from "node:net";
import { createInterface } from "node:readline";

const socket = new Socket({ fd: Number(process.env.LADDER_CHANNEL) });
delete process.env.LADDER_CHANNEL;

const send = (reply) => socket.write(`${JSON.stringify(reply)}\n`);
const cpuSeconds = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;

// `runFile(file, titles, order)` gives the titles that passed, and the one that failed if any:
// an empty one if the file did not load. The tests run in another thread, which this one times.
export async function serve(runFile) {
  send({});
  for await (const line of createInterface({ input: socket })) {
    const order = JSON.parse(line);
    const limit = cpuSeconds() + order.cpu;
    const timer = setInterval(() => {
      if (cpuSeconds() < limit) return;
      send({ passed: 0, failed: null, timed_out: true, is_last: true });
      process.kill(process.pid, "SIGKILL");
    }, 100);
    send(await run(order, runFile));
    clearInterval(timer);
  }
  process.kill(process.pid, "SIGKILL");
}

async function run(order, runFile) {
  let passed = 0;
  for (const file of new Set(order.tests.map(([file]) => file))) {
    const titles = order.tests.filter((test) => test[0] === file).map((test) => test[1]);
    const result = await runFile(`${process.env.LADDER_COPY}/${file}`, titles, order);
    passed += new Set(result.passed).size;
    if (result.failed !== undefined) {
      return { passed, failed: [file, result.failed, ""], timed_out: false };
    }
  }
  return { passed, failed: null, timed_out: false };
}
