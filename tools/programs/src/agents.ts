import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CACHE } from "./install.js";

const AGENTS = {
  pi: { name: "@mariozechner/pi-coding-agent", version: "0.73.1", file: "dist/cli.js" },
  claude: {
    name: `@anthropic-ai/claude-code-linux-${process.arch}`,
    version: "2.1.358",
    file: "claude",
  },
};

export type AgentName = keyof typeof AGENTS;

/** Keeps each agent from asking for updates and from reporting. */
export const OFFLINE: Readonly<Record<string, string>> = {
  PI_OFFLINE: "1",
  PI_TELEMETRY: "0",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
};

export const folderOfAgent = (agent: AgentName): string =>
  join(CACHE, `${agent}-${AGENTS[agent].version}`);

/** Installs an agent, with no scripts, if the cache lacks it. Gives the folder with its command. */
export function installAgent(agent: AgentName): string {
  const { name, version, file } = AGENTS[agent];
  const folder = folderOfAgent(agent);
  const command = join(folder, agent);
  if (existsSync(command)) return folder;
  console.log(`Installing ${name} ${version} from npm in ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, "package.json"),
    JSON.stringify({ dependencies: { [name]: version } }),
  );
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  execFileSync("npm", ["install", `--prefix=${folder}`, ...flags], { stdio: "inherit" });
  // Made last, so that an install that was cut short starts again.
  symlinkSync(join(folder, "node_modules", name, file), command);
  return folder;
}
