import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePort, pathOf, startDaemon } from "@callward/programs";

/** Starts Ollama in a folder, with one model made from local files. `file` is that model's GGUF. */
export async function startOllama(
  folder: string,
  name: string,
  modelfile: string,
): Promise<{ origin: string; file: string; stop: () => Promise<void> }> {
  const origin = `http://127.0.0.1:${await freePort()}`;
  const env = { HOME: folder, OLLAMA_HOST: origin, OLLAMA_NO_CLOUD: "1", OLLAMA_KEEP_ALIVE: "-1" };
  const ollama = (...args: string[]): Promise<{ stdout: string }> =>
    promisify(execFile)(pathOf("ollama"), args, { cwd: folder, env, maxBuffer: Infinity });
  writeFileSync(join(folder, "Modelfile"), modelfile);
  const { stop } = await startDaemon(pathOf("ollama"), ["serve"], { folder, env, readyAt: origin });
  try {
    await ollama("create", name);
    const { stdout } = await ollama("show", name, "--modelfile");
    return { origin, file: /^FROM (.+)/m.exec(stdout)?.[1] ?? "", stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
