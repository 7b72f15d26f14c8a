// What stands between the agent and the backend. Each guard runs with its default settings.
import type { Agent } from "./agents.js";
import type { Job } from "./inside.js";
import { INSIDE } from "./sandbox.js";

export const FORGE = { package: "forge-guardrails==0.10.0", folder: "forge-0.10.0" };

/** In the sandbox's own network, where every port is free. */
export const GATEWAY_PORT = 9000;
const GATEWAY = `http://127.0.0.1:${GATEWAY_PORT}`;
const PROXY_PORT = "9001";
const PROXY = `http://127.0.0.1:${PROXY_PORT}`;

const CALLWARD = `${INSIDE.repository}/apps/cli/dist/bin.js`;

interface Route extends Pick<Job, "proxy"> {
  /** Where the agent's settings point. */
  readonly baseUrl: string;
  /** The words before the agent's arguments. */
  readonly start: readonly string[];
}

/** Each gives `undefined` for an agent that it cannot serve. */
export const ARMS = {
  none: ({ command }: Agent): Route => ({ baseUrl: `${GATEWAY}/v1`, start: [command] }),
  callward: ({ command }: Agent): Route => ({
    baseUrl: `${GATEWAY}/v1`,
    start: ["node", CALLWARD, command, "--upstream", `${GATEWAY}/v1`, "--"],
  }),
  forge({ api, command }: Agent): Route | undefined {
    if (api !== "chat") return undefined;
    const argv = [
      [
        "env",
        `PYTHONPATH=${INSIDE.cache}/${FORGE.folder}`,
        `${INSIDE.cache}/python-3.12/bin/python`,
      ],
      [
        "-m",
        "forge.proxy",
        "--backend-url",
        GATEWAY,
        "--port",
        PROXY_PORT,
        "--backend-timeout",
        "1800",
      ],
    ].flat();
    return {
      baseUrl: `${PROXY}/v1`,
      start: [command],
      proxy: { argv, readyAt: `${PROXY}/health` },
    };
  },
};
export type ArmName = keyof typeof ARMS;
