import { availableParallelism, cpus } from "node:os";
import { type Backend, startBackend } from "./backend.js";
import { benchSoak, benchStreams } from "./memory.js";
import { benchMicro } from "./micro.js";
import { benchRollouts } from "./rollouts.js";
import { benchScaling } from "./scaling.js";
import { benchShapes } from "./shapes.js";
import { benchChat, benchTurns } from "./turns.js";

const PARTS = new Map<string, (backend: Backend) => Promise<void>>([
  ["turns", benchTurns],
  ["chat", benchChat],
  ["streams", benchStreams],
  ["soak", benchSoak],
  ["scaling", benchScaling],
  ["shapes", benchShapes],
  ["rollouts", benchRollouts],
  ["micro", benchMicro],
]);

let names = process.argv.length > 2 ? process.argv.slice(2) : [...PARTS.keys()];
if (!names.every((name) => PARTS.has(name))) {
  console.error(`Usage: npm run bench -- [${[...PARTS.keys()].join("] [")}]`);
  process.exit(2);
}
if (process.platform !== "linux") {
  console.error(
    "Another process's CPU time is read from Linux's /proc, so only `micro` runs here.",
  );
  names = ["micro"];
}
// Exiting, unlike dying of the signal, stops the proxies that were started.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

console.log(`Node ${process.version} on ${availableParallelism()} cores of ${cpus()[0]?.model}`);
const backend = await startBackend();
for (const name of names) await PARTS.get(name)?.(backend);
backend.close();
