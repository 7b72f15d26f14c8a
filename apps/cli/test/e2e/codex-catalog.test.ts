// What the real Codex makes of a model that the launcher describes to it.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { functionCall } from "@callward/fixtures";
import type { MockOptions } from "@callward/mock-upstream";
import { expect, test } from "vitest";
import { folderWith, startBackend } from "../support/callward.js";
import { CODEX_SCRIPT, EXEC_ARGS, runInHome } from "../support/codex.js";
import { type CodexHome, createCodexHome, MODELS } from "../support/codex-home.js";
import { launch } from "../support/launcher.js";
import { appendToLedger } from "../support/ledger.js";

async function setUp(mock: MockOptions = {}, config = {}, name = "local") {
  const model = { name, contextSize: 1_000_000, ...mock.model };
  const upstream = await startBackend({ backend: "vllm", ...mock, model });
  const home = await createCodexHome({ baseUrl: upstream.url, model: name, config });
  async function run(flags: string[] = [], env = {}) {
    const done = await launch(home, [...flags, "--", ...EXEC_ARGS, "Go."], env);
    expect(done.code, done.stderr).toBe(0);
    return done;
  }
  const tools = () => upstream.turns.at(-1).offeredTools.map((tool) => tool.name);
  return { upstream, home, run, tools };
}

/** Codex keeps a twentieth in reserve. */
function contextSizeIn({ path }: CodexHome): number {
  const folder = join(path, "sessions");
  const file = readdirSync(folder, { recursive: true, encoding: "utf8" }).find((name) =>
    name.endsWith(".jsonl"),
  );
  const [, size] = /"model_context_window":(\d+)/.exec(readFileSync(join(folder, file), "utf8"));
  return Math.round(Number(size) / 0.95);
}

const { input } = appendToLedger.byPatch("a");

test.each([
  ["as it is declared", { input }],
  ["as Codex's instructions show it", { command: ["apply_patch", input] }],
])("an unknown model gets the patch tool and its size, and patches %s", async (_, args) => {
  const { home, run, tools } = await setUp({ script: [[functionCall("apply_patch", args)]] });
  const TMPDIR = folderWith();
  expect((await run([], { TMPDIR })).stdout).not.toContain("Model metadata");
  expect(tools()).toContain("apply_patch");
  expect([await home.readLedger(), contextSizeIn(home)]).toEqual([["a"], 1_000_000]);
  expect(readdirSync(TMPDIR).filter((name) => name.startsWith("callward"))).toEqual([]);
});

test.each([false, true])("all else is as from Codex alone, with plans: %s", async (enabled) => {
  const config = { tools: { update_plan: { enabled } } };
  const { upstream, home, run } = await setUp({ backend: "openai" }, config);
  await run(["--profile", "openai"]);
  await runInHome(home, [CODEX_SCRIPT, ...EXEC_ARGS, "Go."]);
  const [guarded, alone] = upstream.turns.map(({ body }) => {
    const { input: items, tools, client_metadata: _, prompt_cache_key: __, ...rest } = body;
    return {
      ...rest,
      input: (items as { content: unknown }[]).map(({ content }) => content),
      tools: (tools as { name: string }[]).filter(({ name }) => name !== "apply_patch"),
    };
  });
  expect(JSON.stringify(upstream.turns[0].body.tools)).toContain('"name":"apply_patch"');
  expect(guarded).toEqual(alone);
});

test.each([true, false])("Codex knows whether the model sees images: %s", async (vision) => {
  const script = [[functionCall("view_image", { path: "missing.png" })]];
  const { run, upstream } = await setUp({ backend: "llama.cpp", model: { vision }, script });
  await run();
  const output = JSON.stringify(upstream.turns.at(-1).context.at(-1));
  expect(output).toMatch(vision ? /missing\.png/ : /not support image/);
});

test("a size of the user's stands", async () => {
  const { home, run } = await setUp({}, { model_context_window: 500_000 });
  await run();
  expect(contextSizeIn(home)).toBe(500_000);
});

test("a model that Codex knows keeps its entry, and gets the server's size", async () => {
  const { upstream, home, run } = await setUp(
    { model: { contextSize: 40_000 } },
    {},
    `openai/${MODELS.classic}-x`,
  );
  await run();
  expect(JSON.stringify(upstream.turns.at(-1).body)).toContain("You are Codex");
  expect(contextSizeIn(home)).toBe(40_000);
});

test.each([
  ["local", 60_000, false],
  ["other", 1_000_000, true],
])("a catalog of the user's that describes %s is kept", async (slug, size, canPatch) => {
  const { home, run, tools, upstream } = await setUp({}, { model_catalog_json: "mine.json" });
  const entry = {
    slug,
    display_name: slug,
    base_instructions: "Mine.",
    context_window: 60_000,
    supported_reasoning_levels: [],
    shell_type: "default",
    visibility: "list",
    priority: 1,
    supported_in_api: true,
    support_verbosity: false,
    experimental_supported_tools: [],
    truncation_policy: {
      mode: "bytes",
      limit: 100,
    },
  };
  writeFileSync(join(home.path, "mine.json"), JSON.stringify({ models: [entry] }));
  await run();
  expect([contextSizeIn(home), tools().includes("apply_patch")]).toEqual([size, canPatch]);
  expect(JSON.stringify(upstream.turns.at(-1).body).includes("Mine.")).toBe(!canPatch);
});

test.each([
  ["Edit with apply_patch.", true],
  ["Edit with sed.", false],
])("the user's own instructions, %j, get the patch tool: %s", async (text, canPatch) => {
  const { home, run, tools } = await setUp({}, { model_instructions_file: "mine.md" });
  writeFileSync(join(home.path, "mine.md"), text);
  await run();
  expect([contextSizeIn(home), tools().includes("apply_patch")]).toEqual([1_000_000, canPatch]);
});

test("a dry run adds nothing", async () => {
  const { run, tools } = await setUp({ backend: "openai" });
  await run(["--dry-run"]);
  expect(tools()).not.toContain("apply_patch");
});
