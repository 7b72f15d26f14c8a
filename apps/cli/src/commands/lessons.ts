import { isIPv6 } from "node:net";
import { readError } from "@callward/core/internal";
import { printable, resolveConfig, TOKEN_HEADER, type UsedLesson } from "@callward/proxy/internal";
import { UsageError } from "../exit.js";
import type { JsonFlag, ProxyFlags } from "../flags.js";
import { lessonProfiles } from "../lesson-profiles.js";
import { loadSettings } from "../settings.js";
import { print, printAsJson, tell } from "../terminal.js";

const TIMEOUT_MS = 5000;

/** `callward lessons`. What it prints is TOML, so that it can be appended to the config file. */
export async function lessons(flags: ProxyFlags & JsonFlag): Promise<void> {
  const used = await askProxy(flags);
  if (flags.json) return printAsJson(used);
  if (used.length === 0) return tell("the proxy has used no lessons since it started.");
  const comments = used.map(({ model, upstream, message }) =>
    printable(`# ${model ?? "No model"} on ${upstream}: ${message}`),
  );
  print(["", ...comments, ...lessonProfiles(used)]);
}

async function askProxy(flags: ProxyFlags): Promise<UsedLesson[]> {
  const { host, port, token } = resolveConfig(loadSettings(flags)).config;
  const origin = `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const answer = await fetch(`${origin}/lessons`, {
    headers: token === undefined ? {} : { [TOKEN_HEADER]: token },
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new UsageError(
      `No proxy answers at ${origin}. Give the --port and --host of \`callward serve\`.`,
    );
  });
  const body: unknown = await answer.json().catch(() => undefined);
  if (answer.ok && Array.isArray(body)) return body as UsedLesson[];
  const cure = answer.status === 401 ? "Set CALLWARD_TOKEN to its client token." : "";
  const reason = cure || (readError(body)?.message ?? "It does not seem to be callward.");
  throw new UsageError(
    `The server at ${origin} gave no lessons (HTTP ${answer.status}). ${reason}`,
  );
}
