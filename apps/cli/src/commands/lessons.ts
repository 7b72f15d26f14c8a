import {
  codeOf,
  type LastingStore,
  openLastingStore,
  printable,
  resolveConfig,
} from "@callward/proxy/internal";
import { UsageError } from "../exit.js";
import type { JsonFlag, ProxyFlags } from "../flags.js";
import { askProxy } from "../lessons/ask-proxy.js";
import { type Filter, filterFor, type Known } from "../lessons/known.js";
import { forget, knownIn } from "../lessons/stored.js";
import { loadSettings } from "../settings.js";
import { paint, print, printAsJson, tell } from "../terminal.js";

export interface LessonsFlags extends ProxyFlags, JsonFlag {
  readonly model?: string;
  readonly forget?: boolean;
}

/** `callward lessons`. */
export async function lessons({ upstream, ...flags }: LessonsFlags): Promise<void> {
  const isMeant = filterFor(upstream, flags.model);
  const { config } = resolveConfig(loadSettings(flags));
  const namesProxy = flags.port !== undefined || flags.host !== undefined;
  const store = namesProxy ? undefined : await openLastingStore(config);
  if (flags.forget && !store) {
    throw new UsageError("the store is memory, so a proxy forgets when it is restarted");
  }
  const all = store ? await use(store, flags.forget ? isMeant : undefined) : await askProxy(config);
  const known = all.filter(isMeant).sort((one, other) => one.time - other.time);
  if (flags.json) return printAsJson(known);
  if (known.length === 0) {
    return tell(`nothing is known of ${all.length > 0 ? "that" : "any"} backend.`);
  }
  print(describe(known));
  if (flags.forget) tell("all that is now forgotten.");
}

/** Gives all that the store knew, before it forgot. */
async function use(store: LastingStore, toForget: Filter | undefined): Promise<Known[]> {
  try {
    const known = await knownIn(store);
    if (toForget) await forget(store, toForget);
    return known;
  } catch (error) {
    throw new UsageError(`the store is down, or cannot be changed (${codeOf(error)})`);
  } finally {
    store.close();
  }
}

function describe(known: readonly Known[]): string[] {
  const backends = new Map<string, Set<string>>();
  for (const { upstream, model, isForAnyModel, source, message, time } of known) {
    const title = printable(`${model ?? "Some model"} on ${upstream ?? "some upstream"}`);
    // Swedish dates are in ISO order, and unlike `toISOString` in local time.
    const day = new Date(time).toLocaleDateString("sv");
    const reach = isForAnyModel ? " This holds for any model name there." : "";
    // Each credential has lessons of its own, which are mostly the same.
    const lines = backends.get(title) ?? new Set();
    backends.set(title, lines.add(printable(`  ${day}  ${source.padEnd(8)}  ${message}${reach}`)));
  }
  return [...backends].flatMap(([title, lines]) => ["", paint("bold", title), ...lines]).slice(1);
}
