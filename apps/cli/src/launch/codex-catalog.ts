// Codex tells a model that it does not know to edit with `apply_patch`, but offers it no such tool,
// and takes its context for 272,000 tokens at most. An entry in its catalog mends both.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseJson } from "@callward/core";
import { asObject, type JsonObject, objectsIn } from "@callward/core/internal";
import { tell } from "../terminal.js";
import type { CodexArgs } from "./codex-args.js";
import { readNamedFile } from "./codex-config.js";
import type { CodexModel } from "./codex-context.js";
import { fallbackInstructions } from "./codex-instructions.js";
import { asOverrides, codexOutput } from "./codex-output.js";
import type { Redirect } from "./codex-redirect.js";
import type { ModelContext } from "./model-context.js";

/** What Codex assumes of an unknown model, in the members that an entry must have. */
const FALLBACK = {
  supported_reasoning_levels: [],
  shell_type: "default",
  supported_in_api: true,
  priority: 99,
  support_verbosity: false,
  truncation_policy: { mode: "bytes", limit: 10_000 },
  experimental_supported_tools: [],
  context_window: 272_000,
};

interface CatalogRun {
  readonly args: CodexArgs;
  readonly redirect: Redirect;
  /** An empty folder that lasts as long as Codex runs. */
  readonly scratch: string;
}

/** Writes Codex's catalog with this model added, and gives the file. There is none if Codex knows the model. */
export async function writeCatalog(
  model: CodexModel,
  context: ModelContext,
  run: CatalogRun,
): Promise<string | undefined> {
  function giveUp(why: string): undefined {
    tell(`${model.name} gets no entry in Codex's catalog: ${why}.`);
    return undefined;
  }

  const models = await currentModels(model, run);
  if (models.length === 0) return giveUp("its list of models could not be read");
  if (models.some(({ slug }) => describes(slug, model.name))) return undefined;
  const instructions = await fallbackInstructions(model.config, run.scratch);
  if (instructions === undefined) return giveUp("Codex's instructions could not be read");
  const own = await readNamedFile(model.config, "model_instructions_file", run.args);

  const entry = {
    ...FALLBACK,
    slug: model.name,
    display_name: model.name,
    visibility: "none",
    base_instructions: instructions,
    // A patch tool that the instructions never name only draws a small model away from the shell.
    ...((own ?? instructions).includes("apply_patch") && { apply_patch_tool_type: "freeform" }),
    input_modalities: context.seesImages ? ["text", "image"] : ["text"],
    ...(context.size !== undefined && { context_window: context.size }),
  };
  const file = join(run.scratch, "catalog.json");
  await writeFile(file, JSON.stringify({ models: [...models, entry] }));
  // Another version may want other members, and would then refuse to start.
  const check = [...asOverrides([catalogOverride(file)]), "debug", "models"];
  const env = { ...process.env, CODEX_HOME: run.scratch };
  const isTaken = (await codexOutput(check, { cwd: run.scratch, env })) !== undefined;
  return isTaken ? file : giveUp("this version of Codex refuses the entry");
}

export const catalogOverride = (file: string): string =>
  `model_catalog_json=${JSON.stringify(file)}`;

/** Codex matches the start of a name, also after one vendor's prefix such as `openai/`. */
const describes = (slug: unknown, name: string): boolean =>
  [name, /^[\w-]+\/([^/]*)$/.exec(name)?.[1]].some((each) => each?.startsWith(String(slug)));

async function currentModels(
  { config }: CodexModel,
  { args, redirect }: CatalogRun,
): Promise<JsonObject[]> {
  // `debug` reads no profile and always the user's config, so it might ask another provider for a list.
  const isBundled = args.profile !== undefined || args.ignoresUserConfig || args.isOss;
  const words = isBundled
    ? ["debug", "models", "--bundled"]
    : [...asOverrides([...args.overrides, ...redirect.overrides]), "debug", "models"];
  const text =
    (await readNamedFile(config, "model_catalog_json", args)) ??
    (await codexOutput(words, { env: { ...process.env, ...redirect.env } }));
  return [...objectsIn(asObject(parseJson(text ?? ""))?.models)];
}
