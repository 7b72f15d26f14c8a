// Codex's saved threads, as its app server lists them. Their files and databases are Codex's own affair.
import { once } from "node:events";
import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { parseJson } from "@callward/core";
import { asObject, asText, type JsonObject, objectsIn } from "@callward/core/internal";
import { UsageError } from "../exit.js";
import type { CodexArgs, Resumption } from "./codex-args.js";
import { asOverrides, startCodex } from "./codex-output.js";

export interface SavedThread {
  readonly id: string;
  readonly provider: string;
  readonly model: string | undefined;
  readonly effort: string | undefined;
  /** Its name, or else its first message. */
  readonly title: string;
}

export const THREAD_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

const MAX_LISTED = 20;
const MAX_SEARCHED = 100;

/**
 * The threads that the arguments may mean, the newest first.
 *
 * @param provider Narrows a list, but not a thread that is named.
 */
export async function findThreads(
  args: CodexArgs,
  { thread, isLast, isInAnyFolder, includesExec }: Resumption,
  provider: string | undefined,
): Promise<SavedThread[]> {
  if (thread !== undefined && THREAD_ID.test(thread)) {
    const read = await askAppServer(args, "thread/read", { threadId: thread });
    return objectsIn([read.thread]).flatMap(asThread);
  }
  const sources = ["cli", "vscode", ...(includesExec || thread ? ["exec", "appServer"] : [])];
  const filter = thread
    ? { searchTerm: thread, limit: MAX_SEARCHED }
    : {
        limit: isLast ? 1 : MAX_LISTED,
        ...(provider && { modelProviders: [provider] }),
        ...(!isInAnyFolder && { cwd: spellingsOf(args.folder ?? "") }),
      };
  const query = { sortKey: "updated_at", sourceKinds: sources, modelProviders: [], ...filter };
  const { data } = await askAppServer(args, "thread/list", query);
  if (!Array.isArray(data)) throw cannotTell();
  return objectsIn(data)
    .filter(({ name }) => !thread || name === thread)
    .flatMap(asThread);
}

/** Codex records a folder as it was given, with or without its links. */
function spellingsOf(folder: string): string[] {
  try {
    return [...new Set([resolve(folder), realpathSync(resolve(folder))])];
  } catch {
    return [resolve(folder)];
  }
}

function asThread(thread: JsonObject): SavedThread[] {
  const [id, provider] = [asText(thread.id), asText(thread.modelProvider)];
  const title = asText(thread.name) ?? asText(thread.preview) ?? "";
  const [model, effort] = [asText(thread.model), asText(thread.reasoningEffort)];
  return id && provider ? [{ id, provider, model, effort, title }] : [];
}

const cannotTell = (): UsageError =>
  new UsageError(
    "`codex app-server` did not list the saved threads, so callward cannot tell where this one runs; see that `codex doctor` passes",
  );

/** Gives an empty result if Codex answers with an error, as for a thread that it lacks. */
async function askAppServer(args: CodexArgs, method: string, params: object): Promise<JsonObject> {
  const places = args.overrides.filter((each) => /^\s*sqlite_home\s*=/.test(each));
  const child = startCodex([...asOverrides([...places, "features.plugins=false"]), "app-server"], {
    stdio: ["pipe", "pipe", "ignore"],
  });
  const closed = once(child, "close").catch(() => {});
  const { stdin, stdout } = child;
  if (!stdin || !stdout) throw cannotTell();
  const send = (message: object): boolean => stdin.write(`${JSON.stringify(message)}\n`);
  stdin.on("error", () => {});
  const clientInfo = { name: "callward", version: "1" };
  send({ id: "hello", method: "initialize", params: { clientInfo } });
  try {
    for await (const line of createInterface(stdout)) {
      const { id, result } = asObject(parseJson(line)) ?? {};
      if (id === "hello") send({ id: "question", method, params });
      if (id === "question") return asObject(result) ?? {};
    }
    throw cannotTell();
  } finally {
    stdin.end();
    stdout.resume();
    await closed;
  }
}
