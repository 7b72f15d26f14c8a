// The real Codex through `callward serve` with no profile, on every backend that the mock plays.
import { customCall, functionCall } from "@callward/fixtures";
import { type BackendName, backendNames, type Script } from "@callward/mock-upstream";
import { expect, test } from "vitest";
import { startBackend, startServe } from "../support/callward.js";
import { runCodex } from "../support/codex.js";
import { MODELS } from "../support/codex-home.js";
import { appendToLedger } from "../support/ledger.js";

/** Calls a tool as a model would: only if it was offered, and in the form in which it was. */
const callOffered =
  (member: string, args: Record<string, string>): Script =>
  ({ offeredTools }) => {
    for (const offered of offeredTools) {
      const fields = offered.tools ? { namespace: offered.name } : {};
      const tool = (offered.tools ?? [offered]).find(({ name }) => name === member);
      if (tool?.type === "function") return [functionCall(member, args, fields)];
      if (tool?.type === "custom") return [customCall(member, args.input, fields)];
    }
    throw new Error(`The model was not offered ${member}.`);
  };

const TASKS = [
  {
    model: MODELS.classic,
    script: [
      callOffered("exec_command", JSON.parse(appendToLedger.byCommand("a").arguments)),
      callOffered("apply_patch", { input: appendToLedger.byPatch("b").input }),
    ],
  },
  {
    model: MODELS.codeMode,
    script: ["a", "b"].map((line) =>
      callOffered("exec", { input: appendToLedger.byScript(line).input }),
    ),
  },
];

/** DeepSeek skips tools without a word, so only its host tells. The others get no such help. */
const configFor = (backend: BackendName): string =>
  backend === "deepseek"
    ? 'profiles = [{ name = "x", extends = "deepseek", hosts = "127.0.0.1" }]'
    : "";

test.each(backendNames.flatMap((backend) => TASKS.map((task) => ({ backend, ...task }))))(
  "$model finishes a task on $backend, and is refused only in its first turn",
  async ({ backend, model, script }) => {
    const upstream = await startBackend({ backend, script });
    const { origin } = await startServe(upstream, [], { config: configFor(backend) });
    const run = await runCodex({ baseUrl: `${origin}/v1`, model });
    expect(run, run.stdout).toMatchObject({ exitCode: 0, ledger: ["a", "b"] });
    const attempts = upstream.requests.filter(({ url }) => /\/(responses|completions)$/.test(url));
    // The two calls and the last word, with no other attempt between them.
    expect(attempts.length - attempts.indexOf(upstream.turns[0])).toBe(3);
  },
);
