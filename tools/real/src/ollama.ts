import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { folderWith } from "callward/test/support/callward.js";
import { freePort, startDaemon } from "./daemon.js";
import { pathOf } from "./install.js";
import { FULL_CONTEXT, scriptedModel } from "./model/model.js";
import { MAX_REPLY_TOKENS, MODEL, type Server, type ServerOptions } from "./server.js";

const MODELFILE = `FROM ./model.gguf
RENDERER qwen3.5
PARSER qwen3.5
PARAMETER num_thread 1
PARAMETER num_predict ${MAX_REPLY_TOKENS}
`;

const LOGGED_PROMPT = /msg="completion request" prompt=(".*")/g;

/** Starts Ollama. Its renderer drops every developer message, and does not say so. */
export async function startOllama(options: ServerOptions): Promise<Server> {
  const { script, context = FULL_CONTEXT, name = MODEL } = options;
  const origin = `http://127.0.0.1:${await freePort()}`;
  const folder = folderWith({ Modelfile: MODELFILE, "model.gguf": scriptedModel(script) });
  const env = {
    OLLAMA_HOST: origin,
    OLLAMA_NO_CLOUD: "1",
    // The level at which it logs prompts.
    OLLAMA_DEBUG: "2",
    ...(context !== "default" && { OLLAMA_CONTEXT_LENGTH: String(context) }),
  };
  const program = pathOf("ollama");
  const log = await startDaemon(program, ["serve"], { folder, env, readyAt: origin });
  await promisify(execFile)(program, ["create", name], {
    cwd: folder,
    env: { HOME: folder, OLLAMA_HOST: origin },
  });
  return {
    url: `${origin}/v1`,
    async lastPrompt() {
      const quoted = [...log().matchAll(LOGGED_PROMPT)].at(-1)?.[1];
      if (!quoted) throw new Error("Ollama has rendered no prompt.");
      // The log has the prompt from before the cut, which is not what the model read.
      if (log().includes("truncating input prompt")) throw new Error("Ollama cut a prompt.");
      return JSON.parse(quoted) as string;
    },
  };
}
