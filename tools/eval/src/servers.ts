// The real servers, each with the default model.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort, install, startDaemon } from "@callward/programs";
import { fetchModel, MODEL, templateFor } from "./model.js";
import { startOllama } from "./ollama.js";

interface ServerOptions {
  /** An empty folder. */
  readonly folder: string;
  readonly seed: number;
  readonly threads: number;
}

type Start = (options: ServerOptions) => Promise<{ origin: string; stop: () => Promise<void> }>;

/** It comes from the PATH, since conda-forge's build has no AVX, and is ten times slower. */
export const hasLlamaServer = (): boolean => !spawnSync("llama-server", ["--version"]).error;

export const SERVERS = {
  async "llama-server"({ folder, seed, threads }) {
    const port = await freePort();
    const origin = `http://127.0.0.1:${port}`;
    const flags = {
      model: await fetchModel(),
      alias: MODEL.name,
      host: "127.0.0.1",
      port,
      threads,
      seed,
      parallel: 1,
      // On a CPU, flash attention nearly halves the speed of writing.
      "flash-attn": "off",
      "ctx-size": MODEL.context,
      "chat-template-file": "template.jinja",
    };
    writeFileSync(join(folder, flags["chat-template-file"]), templateFor("jinja"));
    const args = Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)]);
    const { stop } = await startDaemon("llama-server", [...args, "--offline"], {
      folder,
      env: { PATH: process.env.PATH ?? "" },
      readyAt: `${origin}/health`,
    });
    return { origin, stop };
  },
  async ollama({ folder, seed, threads }) {
    await install("ollama");
    const parameters = { seed, num_thread: threads, num_ctx: MODEL.context };
    const modelfile = [
      `FROM ${await fetchModel()}`,
      `TEMPLATE """${templateFor("gotmpl")}"""`,
      ...Object.entries(parameters).map(([name, value]) => `PARAMETER ${name} ${value}`),
    ];
    return startOllama(folder, MODEL.name, modelfile.join("\n"));
  },
} satisfies Record<string, Start>;
export type ServerName = keyof typeof SERVERS;
