import { constants } from "node:os";
import { limitHeapGrowth } from "./heap-growth.js";
import { destinationsOf } from "./config/destinations.js";
import { resolveConfig, type Resolved } from "./config/resolve.js";
import { importsOwnFiles, withRuleModule } from "./config/rule-module.js";
import { connectCommands, connectNotes } from "./connect-commands.js";
import { printable } from "./monitor/log.js";
import type { ProxyOptions } from "./options.js";
import type { Reread } from "./reload.js";
import { listen } from "./server.js";
import { withDiskStore } from "./store/open.js";
import { watchTerminal } from "./terminal-watch.js";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

const resolve = async (options: ProxyOptions): Promise<Resolved> =>
  resolveConfig(await withRuleModule(withDiskStore(options)));

/**
 * Runs a proxy as the process's one job: it says on standard output how to reach it, drains on
 * SIGTERM or SIGINT or when its terminal closes, and resolves once it has stopped. A second signal
 * ends the process at once. Its default store is `disk`.
 *
 * @param reread Gives the options anew on SIGHUP. By default only the secrets' files and the rule
 * module are read again.
 * @throws {@link ConfigError} if a setting is wrong or the port cannot be had.
 *
 * @example
 * await serve({ ...loadConfig(), callRules: [noForcePush] });
 */
export async function serve(
  options: ProxyOptions,
  reread: () => ProxyOptions = () => options,
): Promise<void> {
  const hasTerminalClosed = watchTerminal();
  const resolved = await resolve(options);
  const { config } = resolved;
  const proxy = await listen(resolved, options);
  limitHeapGrowth();
  let stop: () => void;
  const signalled = new Promise<void>((done) => {
    stop = done;
  });
  let onSignal: (signal: NodeJS.Signals) => void = () => stop();
  const listener = (signal: NodeJS.Signals): void => onSignal(signal);
  // Before the address is printed, since whoever waits for it may signal at once.
  for (const signal of SIGNALS) process.on(signal, listener);
  const readAnew: Reread = async () => {
    const given = reread();
    return { ...(await resolve(given)), hasOldImports: importsOwnFiles(given) };
  };
  let reloading = Promise.resolve();
  function onHangUp(): void {
    if (hasTerminalClosed()) stop();
    // One after another, so that the last one read is the one in force.
    else reloading = reloading.then(() => proxy.reload(readAnew));
  }
  process.on("SIGHUP", onHangUp);

  const files = [options.userConfigFile, options.configFile].filter(Boolean);
  const lines = [
    `callward is listening on ${proxy.origin}`,
    ...(files.length > 0 ? [`Settings are from ${files.join(" and ")}.`] : []),
    ...destinationsOf(config),
    ...(config.dryRun ? ["This is a dry run: faults are reported, and nothing is changed."] : []),
    "",
    ...connectCommands(proxy.origin, config).flatMap(([client, command]) => [
      `${client}:`,
      `  ${command}`,
    ]),
    ...connectNotes(config),
    "",
  ];
  process.stdout.write(`${lines.map(printable).join("\n")}\n`);
  void proxy.identify("/v1");

  await signalled;
  onSignal = (signal) => process.exit(128 + constants.signals[signal]);
  try {
    await proxy.close();
  } finally {
    for (const signal of SIGNALS) process.off(signal, listener);
    process.off("SIGHUP", onHangUp);
  }
}
