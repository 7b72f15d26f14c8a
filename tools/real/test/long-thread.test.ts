// A day's work in small: a model that Codex does not know edits, fills its context, and is resumed.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type CodexHome, createCodexHome } from "callward/test/support/codex-home.js";
import { userEnv } from "callward/test/support/launcher.js";
import { appendToLedger } from "callward/test/support/ledger.js";
import { onTerminal } from "callward/test/support/terminal.js";
import { expect, test } from "vitest";
import { freePort } from "../src/daemon.js";
import { startLlamaServer } from "../src/llama-server.js";
import { called, type Script } from "../src/model/script.js";
import { startOllama } from "../src/ollama.js";

const NAME = "reciter:1b";
/** In this model's small vocabulary, Codex's first request takes about 20,000 tokens. */
const CONTEXT = 25_600;

const TASK = "Begin the ledger.";
const NEXT = "Close the ledger.";
const GIST = "Gist: one entry so far.";
const LAST_PATCH = "*** Begin Patch\n*** Add File: closed.txt\n+closed\n*** End Patch\n";

/** About a thousand tokens, so that Codex sees the context nearly full before it overflows. */
const FILLER = "seq 1000 1180";

const SCRIPT: Script = [
  {
    when: TASK,
    call: { name: "apply_patch", args: { input: appendToLedger.byPatch("one").input } },
  },
  // The model repeats this until its history is replaced by a summary.
  { when: called("apply_patch"), call: { name: "exec_command", args: { cmd: FILLER } } },
  // The words with which Codex asks for a summary, and those with which callward does.
  { when: "CONTEXT CHECKPOINT COMPACTION", say: GIST },
  { when: "about to be replaced by your summary", say: GIST },
  { when: GIST, say: "Paused." },
  { when: NEXT, call: { name: "apply_patch", args: { input: LAST_PATCH } } },
  { when: "A closed.txt", say: "Finished." },
  // Codex asks for the thread's title on the side.
  { when: "single-line task title", say: '{"title":"Ledger"}' },
];

const SERVERS = [
  {
    name: "llama-server",
    start: startLlamaServer,
    begin: (url: string) => `callward codex --upstream ${url} --`,
  },
  {
    name: "Ollama",
    start: startOllama,
    begin: (url: string) =>
      `env CODEX_OSS_BASE_URL=${url} callward codex -- --oss --local-provider ollama`,
  },
];

function rolloutsOf({ path }: CodexHome): string {
  const folder = join(path, "sessions");
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => readFileSync(join(folder, name), "utf8"))
    .join("");
}

/** Codex draws its screen in no fixed order, so its rollout tells when a task has ended. */
async function endOfTask(
  terminal: ReturnType<typeof onTerminal>,
  home: CodexHome,
  words: string,
): Promise<void> {
  await terminal.shown(new RegExp(words));
  await expect
    .poll(() => rolloutsOf(home), { timeout: 60_000 })
    .toMatch(new RegExp(`"task_complete".*"${words}"`));
}

async function expectNoFailure({ done, shown }: ReturnType<typeof onTerminal>): Promise<void> {
  await done;
  const summary = await shown(/callward: \d+ turns [^]*/);
  expect(summary, summary).not.toContain("failed");
}

test.each(SERVERS)(
  "on $name, an unknown model patches, is compacted, and finishes after a resume",
  async ({ start, begin }) => {
    const server = await start({ script: SCRIPT, context: CONTEXT, name: NAME });
    // Nothing listens where Codex's own settings lead.
    const nowhere = `http://127.0.0.1:${await freePort()}/v1`;
    const home = await createCodexHome({ baseUrl: nowhere, provider: "built-in" });
    const env = { ...userEnv(home), CODEX_OSS_BASE_URL: nowhere };

    const first = onTerminal(`${begin(server.url)} -m ${NAME} "${TASK}"`, home.cwd, env);
    await endOfTask(first, home, "Paused.");
    await first.enter("/quit");
    const printed = await first.shown(/codex resume [\da-f-]{36}/);
    await expectNoFailure(first);
    expect(await home.readLedger()).toEqual(["one"]);
    expect(rolloutsOf(home)).toContain('"type":"compacted"');
    expect(rolloutsOf(home)).toContain(`"model_context_window":${CONTEXT * 0.95}`);

    const second = onTerminal(`callward ${printed}`, home.cwd, env);
    await second.shown(/Paused\./);
    await second.enter(NEXT);
    await endOfTask(second, home, "Finished.");
    const prompt = await server.lastPrompt();
    await second.enter("/quit");
    await expectNoFailure(second);

    expect(readFileSync(join(home.cwd, "closed.txt"), "utf8")).toBe("closed\n");
    expect(await home.readLedger()).toEqual(["one"]);
    expect(prompt).toContain("You are a coding agent running in the Codex CLI");
    expect(prompt).toContain(GIST);
    expect(prompt).not.toContain(FILLER);
  },
);
