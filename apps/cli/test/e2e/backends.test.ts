// codex-unguarded.test.ts shows the same Codex failing against such a backend with no proxy.
import { functionCall } from "@callward/fixtures";
import { expect, test } from "vitest";
import { MODELS } from "../support/codex-home.js";
import { appendToLedger } from "../support/ledger.js";
import { throughProxy } from "./support.js";

/** Calls a tool as a model would: only if it was offered, and under the offered name. */
const callOffered =
  (member: string, args: object) =>
  ({ offeredTools }) => {
    const tool = offeredTools.find(
      ({ type, name }) => type === "function" && name.split("__").at(-1) === member,
    );
    if (!tool) throw new Error(`The model was offered no function for ${member}.`);
    return [functionCall(tool.name, args)];
  };

const patch = appendToLedger.byPatch("patch").input;

const CLASSIC_TURNS = [
  callOffered("exec_command", JSON.parse(appendToLedger.byCommand("command").arguments)),
  callOffered("apply_patch", { input: patch }),
  callOffered("tool_search", { query: "ledger" }),
  callOffered("record", { line: "mcp" }),
];

const CODE_TURNS = [
  appendToLedger.byScript("command").input,
  `await tools.apply_patch(${JSON.stringify(patch)});`,
  'await tools.mcp__ledger__record({ line: "mcp" });',
].map((input) => callOffered("exec", { input }));

const everyEffect = { exitCode: 0, ledger: ["command", "patch", "mcp"] };

test.each([
  { model: MODELS.classic, script: CLASSIC_TURNS },
  { model: MODELS.codeMode, script: CODE_TURNS },
])(
  "$model runs a command, a patch and an MCP tool through functions-only",
  async ({ model, script }) => {
    const codex = { model, mcp: true, transport: "websocket" } as const;
    const { run, upstream } = await throughProxy(
      { script, backend: "functions-only" },
      codex,
      "functions-only",
    );
    expect(run).toMatchObject(everyEffect);
    expect(upstream.upgrades).toEqual([]);
  },
);

test.each(["llama.cpp", "lmstudio", "ollama", "vllm", "xai"] as const)(
  "so does Codex through the profile %s",
  async (backend) => {
    const { run } = await throughProxy({ script: CLASSIC_TURNS, backend }, { mcp: true }, backend);
    expect(run).toMatchObject(everyEffect);
  },
);

test.each(["azure", "copilot", "chatgpt"] as const)(
  "code mode runs a command through the profile %s",
  async (backend) => {
    const script = [
      [
        backend === "copilot"
          ? functionCall("exec", { input: appendToLedger.byScript("a").input })
          : appendToLedger.byScript("a"),
      ],
    ];
    const { run } = await throughProxy({ script, backend }, { model: MODELS.codeMode }, backend);
    expect(run).toMatchObject({ exitCode: 0, ledger: ["a"] });
  },
);
