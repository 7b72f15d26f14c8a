// An entry in Codex's catalog must bring its own instructions, and no command prints those that Codex
// has for an unknown model. So they are read from a request that Codex sends to a listener of ours.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { asObject, asText, objectsIn } from "@callward/core/internal";
import type { CodexConfig } from "./codex-config.js";
import { asOverrides, codexOutput } from "./codex-output.js";

const QUIET = [
  "analytics.enabled=false",
  "otel.metrics_exporter=none",
  "cli_auth_credentials_store=file",
  ...["plugins", "apps", "shell_snapshot"].map((name) => `features.${name}=false`),
];

/** Codex leaves the parts on planning out of its own instructions, unless this offers the tool. */
const PLAN_KEYS = ["tools", "update_plan", "enabled"];

/** @param scratch An empty folder, which serves as Codex's home so that the user's stays as it is. */
export async function fallbackInstructions(
  config: CodexConfig,
  scratch: string,
): Promise<string | undefined> {
  let instructions: string | undefined;
  const listener = createServer((request, response) => {
    void json(request)
      .then((body) => (instructions ??= instructionsIn(body)))
      .catch(() => {})
      // Codex does not retry after this status.
      .finally(() => response.writeHead(400, { connection: "close" }).end());
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  const plans = config(...PLAN_KEYS);
  const overrides = [
    ...QUIET,
    ...(typeof plans === "boolean" ? [`${PLAN_KEYS.join(".")}=${plans}`] : []),
    "model_provider=callward",
    `model_providers.callward={name="callward",base_url="${origin}"}`,
  ];
  await codexOutput(
    [...asOverrides(overrides), "exec", "--skip-git-repo-check", "-m", "callward-unknown", "."],
    {
      cwd: scratch,
      // The listener opens no tunnel, so whatever else Codex would fetch stays on this machine.
      env: { ...process.env, CODEX_HOME: scratch, HTTPS_PROXY: origin, NO_PROXY: "127.0.0.1" },
    },
  );
  listener.close().closeAllConnections();
  return instructions;
}

function instructionsIn(body: unknown): string | undefined {
  const { instructions, input } = asObject(body) ?? {};
  const [first] = objectsIn(input);
  const [part] = first?.role === "developer" ? objectsIn(first.content) : [];
  return asText(instructions) ?? asText(part?.text);
}
