import { asText } from "@callward/core/internal";
import type { CodexArgs } from "./codex-args.js";
import { type CodexConfig, readCodexConfig } from "./codex-config.js";

/** With `--oss` and no `-m`, Codex takes these, whatever its config says. */
const OSS_MODELS = new Map([
  ["ollama", "gpt-oss:20b"],
  ["lmstudio", "openai/gpt-oss-20b"],
]);

/** The model that Codex will ask for. */
export interface CodexModel {
  /** Empty if Codex picks a name itself. llama-server answers to any. */
  readonly name: string;
  /** With the project's settings, which may describe the model. */
  readonly config: CodexConfig;
}

export async function readCodexModel(args: CodexArgs, provider: string): Promise<CodexModel> {
  // A project's file that cannot be read is for Codex to judge, which may not even trust it.
  const config = await readCodexConfig(args, { withProject: true }).catch(() =>
    readCodexConfig(args),
  );
  const usual = args.isOss ? OSS_MODELS.get(provider) : undefined;
  return { name: args.model ?? usual ?? asText(config("model")) ?? "", config };
}
