import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { type Backend, startBackend } from "./backend.js";
import { type Checkout, checkoutAt, THIS_CHECKOUT } from "./checkouts.js";
import { benchHeldCalls } from "./held-calls.js";
import { benchSoak, benchStreams } from "./memory.js";
import { benchMicro } from "./micro.js";
import { benchRollouts } from "./rollouts.js";
import { benchScaling } from "./scaling.js";
import { benchScreenshots } from "./screenshots.js";
import { benchShapes } from "./shapes.js";
import { benchChat, benchEdited, benchNative, benchTurns } from "./turns.js";

const PARTS = new Map<string, (backend: Backend, checkouts: readonly Checkout[]) => Promise<void>>([
  ["turns", benchTurns],
  ["chat", benchChat],
  ["native", benchNative],
  ["edited", benchEdited],
  ["held", benchHeldCalls],
  ["screenshots", benchScreenshots],
  ["streams", benchStreams],
  ["soak", benchSoak],
  ["scaling", benchScaling],
  ["shapes", benchShapes],
  ["rollouts", (_, checkouts) => benchRollouts(checkouts)],
  ["micro", benchMicro],
]);

let names: string[];
let checkouts: Checkout[];
try {
  const { values, positionals } = parseArgs({
    options: { beside: { type: "string", multiple: true } },
    allowPositionals: true,
  });
  const unknown = positionals.find((name) => !PARTS.has(name));
  if (unknown !== undefined) throw new Error(`There is no part named "${unknown}".`);
  names = positionals.length > 0 ? positionals : [...PARTS.keys()];
  checkouts = [THIS_CHECKOUT, ...(values.beside ?? []).map(checkoutAt)];
} catch (error) {
  console.error((error as Error).message);
  console.error(`Usage: npm run bench -- [--beside CHECKOUT] [${[...PARTS.keys()].join("] [")}]`);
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
for (const name of names) await PARTS.get(name)?.(backend, checkouts);
backend.close();
