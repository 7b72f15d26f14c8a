// The context size that `callward codex` hands over where it can make no catalog: the stand-in for Codex
// only prints its arguments.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import type { BackendName } from "@callward/mock-upstream";
import { expect, test } from "vitest";
import { callward, folderWith, post, startBackend } from "./support/callward.js";
import { invoke } from "./support/in-process.js";

interface Setup {
  readonly backend?: BackendName;
  readonly flags?: string[];
  readonly args?: string[];
  readonly config?: string;
  readonly files?: Record<string, string>;
}

async function sizesPassed({ backend = "vllm", flags = [], args = [], config, files }: Setup) {
  const { url } = await startBackend({ backend, model: { name: "m", contextSize: 30_000 } });
  const cwd = folderWith({
    codex: '#!/bin/sh\necho "$@"\n',
    "config.toml": `${config ?? 'model = "m"'}\nmodel_provider = "p"\nmodel_providers.p.base_url = "${url}"`,
    ...files,
  });
  chmodSync(join(cwd, "codex"), 0o755);
  const env = { PATH: cwd, CODEX_HOME: cwd };
  const run = await invoke(["codex", ...flags, "--", ...args], { cwd, env });
  expect(run.code, run.stderr).toBe(0);
  return [...run.stdout.matchAll(/-c model_context_window=(\d+)/g)].map(([, size]) => Number(size));
}

test.each<[string, Setup]>([
  ["the configured model", {}],
  ["the model of -m", { config: 'model = "other"', args: ["exec", "-m", "m"] }],
  ["any model of llama-server", { backend: "llama.cpp", config: "" }],
  ["a named profile's server", { flags: ["--profile", "vllm"] }],
])("Codex gets the size of %s", async (_, setup) => {
  expect(await sizesPassed(setup)).toEqual([30_000]);
});

const OWN_SIZE = "model_context_window = 5";

test.each<[string, Setup]>([
  ["a size in its config", { config: `model = "m"\n${OWN_SIZE}` }],
  [
    "a size in the project's config",
    { args: ["-C", "a/b"], files: { "a/.git": "", "a/.codex/config.toml": OWN_SIZE } },
  ],
  ["a catalog of the user's", { args: ["-c", "model_catalog_json=models.json"] }],
  ["a model that is not listed", { args: ["-m", "other"] }],
  ["--dry-run", { flags: ["--dry-run"] }],
  ["--profile openai", { flags: ["--profile", "openai"] }],
])("Codex gets no size with %s", async (_, setup) => {
  expect(await sizesPassed(setup)).toEqual([]);
});

test("a size among Codex's arguments stands", async () => {
  expect(await sizesPassed({ args: ["-c", "model_context_window=5"] })).toEqual([5]);
});

test.each([
  { contextSize: 4096, args: [], isTold: true },
  { contextSize: 4096, args: ["-c", "model_context_window=50000"], isTold: true },
  { contextSize: 32_768, args: [], isTold: false },
])(
  "before Codex starts, an Ollama context of $contextSize is too small: $isTold",
  async ({ contextSize, args, isTold }) => {
    const { url, origin } = await startBackend({
      backend: "ollama",
      model: { name: "m:1", contextSize },
    });
    // Ollama states the size of a model that is loaded.
    await post(origin, { model: "m:1", input: "Hello." });
    const cwd = folderWith({ codex: "#!/bin/sh\necho started >&2\n" });
    chmodSync(join(cwd, "codex"), 0o755);
    const { stderr } = await callward(
      ["codex", "--", "--oss", "--local-provider", "ollama", "-m", "m:1", ...args],
      {
        env: { PATH: cwd, CODEX_HOME: cwd, CODEX_OSS_BASE_URL: url },
      },
    );
    const [before, after] = stderr.split("started\n");
    expect(after).toBeDefined();
    expect(/context of [\d,]+ tokens is too small.*OLLAMA_CONTEXT_LENGTH=65536/.test(before)).toBe(
      isTold,
    );
  },
);
