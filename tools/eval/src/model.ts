// Fetches the default model, and makes a GGUF file of it.
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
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

/** Gives the file's path. */
export async function fetchModel(): Promise<string> {
  const folder = join(CACHE, `${MODEL.name}-${MODEL.quantization}`);
  const file = join(folder, "model.gguf");
  await fillOnce(folder, async () => {
    for (const program of ["python", "ollama", "llama-server"] as const) await install(program);
    const scratch = join(folder, "scratch");
    const weights = join(scratch, "weights");
    mkdirSync(weights, { recursive: true });
    const files = [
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
