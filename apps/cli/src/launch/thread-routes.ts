// Codex saves only the id of a thread's provider. Where a flag or a variable chose the backend, a
// resumed thread would go to another one, so the launcher keeps a note of each thread's route.
import { hash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseJson } from "@callward/core";
import { asList, asObject, asText } from "@callward/core/internal";
import { publicPart, readText, userFolder } from "@callward/proxy/internal";
import { UsageError } from "../exit.js";
import type { CodexArgs } from "./codex-args.js";
import { readOverrides } from "./codex-config.js";
import type { CodexRoute } from "./codex-route.js";
import { upstreamOf } from "./settings.js";

const VERSION = 1;

/** Of a provider that `-c` declares, the members that hold no secret. */
const PUBLIC_KEYS = [
  "name",
  "base_url",
  "env_key",
  "wire_api",
  "requires_openai_auth",
  "supports_websockets",
  "stream_idle_timeout_ms",
];

/** It holds no credential, and no text of the thread. */
export interface ThreadRoute {
  readonly backend: string;
  /** Whether callward's settings chose the backend, over Codex's. */
  readonly isDetour: boolean;
  /** Whether callward held a key for it. */
  readonly hasKey: boolean;
  /** callward's `--profile`. */
  readonly profile: string | undefined;
  readonly codexProfile: string | undefined;
  /** The `-c` overrides that declared the provider. */
  readonly overrides: readonly string[];
}

export function threadRouteOf(
  args: CodexArgs,
  { provider, backend, clientCredentials, settings }: CodexRoute,
  profile: string | undefined,
): ThreadRoute {
  const config = readOverrides(args);
  const paths =
    provider === "openai"
      ? [["openai_base_url"]]
      : PUBLIC_KEYS.map((key) => ["model_providers", provider, key]);
  const overrides = paths.flatMap((keys) => {
    const value = config(...keys);
    if (value === undefined) return [];
    const isUrl = keys.at(-1)?.endsWith("base_url") && URL.canParse(asText(value) ?? "");
    return [`${keys.join(".")}=${JSON.stringify(isUrl ? publicPart(value as string) : value)}`];
  });
  const { apiKey, apiKeyFile } = upstreamOf(settings);
  return {
    backend: publicPart(backend),
    isDetour: clientCredentials === "withhold",
    hasKey: Boolean(apiKey ?? apiKeyFile),
    profile,
    codexProfile: args.profile,
    overrides,
  };
}

function fileOf(thread: string): string | undefined {
  const folder = userFolder("state");
  return folder && join(folder, "codex-threads", `${hash("sha256", thread.toLowerCase())}.json`);
}

export function readThreadRoute(thread: string): ThreadRoute | undefined {
  const file = fileOf(thread) ?? "";
  if (!existsSync(file)) return undefined;
  const note = asObject(parseJson(readText(file)));
  const backend = asText(note?.backend) ?? "";
  if (note?.version !== VERSION || !URL.canParse(backend)) {
    throw new UsageError(
      `${file} says where this thread runs, but this version of callward cannot read it; delete it, and name the backend with --upstream`,
    );
  }
  return {
    backend,
    isDetour: note.isDetour === true,
    hasKey: note.hasKey === true,
    profile: asText(note.profile),
    codexProfile: asText(note.codexProfile),
    overrides: asList(note.overrides).flatMap((each) => asText(each) ?? []),
  };
}

/** @throws If the note cannot be written. */
export function writeThreadRoute(thread: string, route: ThreadRoute): void {
  const file = fileOf(thread);
  if (!file) throw Object.assign(new Error("There is no state folder."), { code: "ENOENT" });
  const draft = `${file}.${process.pid}`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(draft, JSON.stringify({ version: VERSION, ...route }), { mode: 0o600 });
  renameSync(draft, file);
}
