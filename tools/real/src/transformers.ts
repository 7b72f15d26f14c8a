import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { folderWith } from "callward/test/support/callward.js";
import { freePort, startDaemon } from "./daemon.js";
import { pathOf } from "./install.js";
import { scriptedModel } from "./model/model.js";
import { MODEL, type Server, type ServerOptions } from "./server.js";

const TO_FOLDER = fileURLToPath(new URL("model/to-folder.py", import.meta.url));

const ENV = {
  HF_HUB_OFFLINE: "1",
  HF_HUB_DISABLE_TELEMETRY: "1",
  HF_HUB_DISABLE_UPDATE_CHECK: "1",
  OMP_NUM_THREADS: "1",
};

/**
 * Starts `transformers serve`, which callward does not know. Its template drops every developer
 * message, and it does not say so. It shows no prompt.
 */
export async function startTransformers({
  script,
}: Pick<ServerOptions, "script">): Promise<Pick<Server, "url">> {
  const port = String(await freePort());
  const origin = `http://127.0.0.1:${port}`;
  const folder = folderWith({ "model.gguf": scriptedModel(script) });
  const program = pathOf("transformers");
  // A model's folder is also its name.
  await promisify(execFile)(pathOf("transformers", "python"), [TO_FOLDER, MODEL], {
    cwd: folder,
    env: { HOME: folder, ...ENV },
  });
  const args = ["serve", MODEL, "--device", "cpu", "--host", "127.0.0.1", "--port", port];
  await startDaemon(program, args, { folder, env: ENV, readyAt: `${origin}/health` });
  return { url: `${origin}/v1` };
}
