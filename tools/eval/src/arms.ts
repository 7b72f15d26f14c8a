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

const CALLWARD = ["node", `${INSIDE.repository}/apps/cli/dist/bin.js`];
const CALLWARD_FLAGS = ["--upstream", `${GATEWAY}/v1`];

interface Route extends Pick<Job, "proxy"> {
  /** Where the agent's settings point. */
  readonly baseUrl: string;
  /** The words before the agent's arguments. */
  readonly start: readonly string[];
}

const behind = ({ command }: Agent, argv: string[]): Route => ({
  baseUrl: `${PROXY}/v1`,
  start: [command],
  proxy: { argv: [...argv, "--port", PROXY_PORT], readyAt: `${PROXY}/healthz` },
});

/** Each gives `undefined` for an agent that it cannot serve. */
export const ARMS = {
  none: ({ command }: Agent): Route => ({ baseUrl: `${GATEWAY}/v1`, start: [command] }),
  callward: (agent: Agent): Route =>
    agent.command === "codex"
      ? { baseUrl: `${GATEWAY}/v1`, start: [...CALLWARD, "codex", ...CALLWARD_FLAGS, "--"] }
      : behind(agent, [...CALLWARD, "serve", ...CALLWARD_FLAGS]),
  forge(agent: Agent): Route | undefined {
    if (agent.api !== "chat") return undefined;
    const python = [
      `PYTHONPATH=${INSIDE.cache}/${FORGE.folder}`,
      `${INSIDE.cache}/python-3.12/bin/python`,
    ];
    return behind(agent, [
      "env",
      ...python,
      "-m",
      "forge.proxy",
      "--backend-url",
      GATEWAY,
      "--backend-timeout",
      "1800",
    ]);
  },
};
export type ArmName = keyof typeof ARMS;
