import { folderWith } from "callward/test/support/callward.js";
import { freePort, startDaemon } from "./daemon.js";
import { pathOf } from "./install.js";
import { FULL_CONTEXT, scriptedModel } from "./model/model.js";
import { MAX_REPLY_TOKENS, MODEL, type Server, type ServerOptions } from "./server.js";

/** Starts llama-server. Its template refuses a system message that is not the first message. */
export async function startLlamaServer(options: ServerOptions): Promise<Server> {
  const { script, context = FULL_CONTEXT, name: alias = MODEL } = options;
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const flags = {
    model: "model.gguf",
    alias,
    host: "127.0.0.1",
    port,
    threads: 1,
    parallel: 1,
    predict: MAX_REPLY_TOKENS,
    ...(context !== "default" && { "ctx-size": context }),
  };
  const args = Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)]);
  await startDaemon(pathOf("llama-server"), [...args, "--offline"], {
    folder: folderWith({ [flags.model]: scriptedModel(script) }),
    // Makes `/slots` show the prompt.
    env: { LLAMA_SERVER_SLOTS_DEBUG: "1" },
    readyAt: `${origin}/health`,
  });
  return {
    url: `${origin}/v1`,
    async lastPrompt() {
      const [slot] = (await (await fetch(`${origin}/slots`)).json()) as { prompt?: string }[];
      if (!slot?.prompt) throw new Error("llama-server has rendered no prompt.");
      return slot.prompt;
    },
  };
}
