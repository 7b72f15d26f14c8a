import type { CodexArgs } from "./codex-args.js";
import { readCodexConfig } from "./codex-config.js";

/** A catalog of the user's own states the size of each model. */
const SIZE_KEYS = ["model_context_window", "model_catalog_json"];

/** The model that Codex will ask for. */
export interface CodexModel {
  /** Empty if Codex picks a name itself. llama-server answers to any. */
  readonly name: string;
  /** Whether Codex's settings leave its context size open. */
  readonly lacksSize: boolean;
}

export async function readCodexModel(args: CodexArgs): Promise<CodexModel> {
  // A project's file that cannot be read is for Codex to judge, which may not even trust it.
  const config = await readCodexConfig(args, { withProject: true }).catch(() => undefined);
  const name = args.model ?? config?.("model");
  return {
    name: typeof name === "string" ? name : "",
    lacksSize: config !== undefined && SIZE_KEYS.every((key) => config(key) === undefined),
  };
}
