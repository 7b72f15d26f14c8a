// Fetches the default model, and makes a GGUF file of it.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CACHE, fillOnce, install, pathOf } from "@callward/programs";
import { startOllama } from "./ollama.js";

export const MODEL = {
  repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct",
  name: "smollm2",
  quantization: "Q4_K_M",
  context: 8192,
  temperature: 0.2,
};

const FOLDER = join(CACHE, `${MODEL.name}-${MODEL.quantization}`);

/** A chat template with the prompt for tools that the model was trained on, which only its card has. */
export function templateFor(kind: "jinja" | "gotmpl"): string {
  const card = readFileSync(join(FOLDER, "README.md"), "utf8");
  const [, before, after] = /Template\("""(.+?)\{\{ tools \}\}(.+?)"""/s.exec(card) ?? [];
  if (!before || !after) {
    throw new Error(`The card of ${MODEL.repository} has no prompt for tools.`);
  }
  return readFileSync(new URL(`../templates/${MODEL.name}.${kind}`, import.meta.url), "utf8")
    .replace("BEFORE_TOOLS", before)
    .replace("AFTER_TOOLS", after);
}

/** Gives the file's path. */
export async function fetchModel(): Promise<string> {
  const file = join(FOLDER, "model.gguf");
  await fillOnce(FOLDER, async (folder) => {
    for (const program of ["python", "ollama", "llama-server"] as const) await install(program);
    const scratch = join(folder, "scratch");
    const weights = join(scratch, "weights");
    mkdirSync(weights, { recursive: true });
    const files = [
      "README.md",
      "model.safetensors",
      "config.json",
      "generation_config.json",
      "tokenizer.json",
      "tokenizer_config.json",
      "special_tokens_map.json",
    ];
    execFileSync(
      pathOf("python", "hf"),
      ["download", MODEL.repository, ...files, "--local-dir", weights],
      { stdio: "inherit" },
    );
    renameSync(join(weights, "README.md"), join(folder, "README.md"));
    // conda-forge's llama.cpp comes without its converter, so Ollama's is used.
    const { stop, file: converted } = await startOllama(scratch, MODEL.name, `FROM ${weights}`);
    await stop();
    // That converter does not know this tokenizer, and would have digits split otherwise than in training.
    const tokenizer = ["--override-kv", "tokenizer.ggml.pre=str:smollm"];
    execFileSync(
      pathOf("llama-server", "llama-quantize"),
      [...tokenizer, converted, file, MODEL.quantization],
      { stdio: "pipe" },
    );
    rmSync(scratch, { recursive: true });
  });
  return file;
}
