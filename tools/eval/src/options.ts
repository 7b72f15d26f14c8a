import { availableParallelism } from "node:os";
import { Command, InvalidArgumentError, Option } from "commander";
import { AGENTS, type AgentName } from "./agents.js";
import { ARMS, type ArmName } from "./arms.js";
import { hasLlamaServer, SERVERS, type ServerName } from "./servers.js";
import { TASKS } from "./tasks.js";

export interface Options {
  readonly upstream?: string;
  readonly model?: string;
  readonly keyEnv?: string;
  readonly servers: readonly ServerName[];
  readonly agents: readonly AgentName[];
  readonly arms: readonly ArmName[];
  /** Ids, or `seen` and `unseen`. */
  readonly tasks: readonly string[];
  readonly seeds: number;
  readonly threads: number;
  readonly out: string;
  readonly yes?: true;
}

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) {
    throw new InvalidArgumentError("It must be a whole number above 0.");
  }
  return Number(text);
}

function httpUrl(text: string): string {
  if (!/^https?:/.test(text) || !URL.canParse(text)) {
    throw new InvalidArgumentError("It must be an http or https URL.");
  }
  return text;
}

const someOf = (name: string, table: object): Option =>
  new Option(`--${name} <names...>`, `the ${name} to run`)
    .choices(Object.keys(table))
    .default(Object.keys(table), "all");

export function readOptions(): Options {
  const sets = ["seen", "unseen"];
  const command = new Command("npm run eval --")
    .description("Count the tasks that real agents finish, with and without a guard.")
    .option("--upstream <url>", "your own backend's base URL, with /v1", httpUrl)
    .option("-m, --model <name>", "its model")
    .option("--key-env <name>", "the variable that holds its key")
    .option("--yes", "do not ask before using it")
    .addOption(someOf("servers", SERVERS).conflicts("upstream"))
    .addOption(someOf("agents", AGENTS))
    .addOption(someOf("arms", ARMS))
    .addOption(
      new Option("--tasks <names...>", "the tasks to run")
        .choices([...sets, ...TASKS.map(({ id }) => id)])
        .default(sets, "all"),
    )
    .option("--seeds <n>", "how often to run each task", count, 1)
    .option("--threads <n>", "the server's threads", count, availableParallelism())
    .option(
      "--out <dir>",
      "where the results go; a run goes on from those that are there",
      "eval-results",
    )
    .parse();
  const options = command.opts<Options>();
  if (!options.upstream !== !options.model) {
    command.error("error: --upstream and --model go together");
  }
  if (options.keyEnv && !process.env[options.keyEnv]) {
    command.error(`error: ${options.keyEnv} is not set`);
  }
  if (options.upstream || !options.servers.includes("llama-server") || hasLlamaServer()) {
    return options;
  }
  if (command.getOptionValueSource("servers") !== "default") {
    command.error("error: llama-server is not on the PATH");
  }
  console.log("llama-server is not on the PATH, so only Ollama is measured.");
  return { ...options, servers: ["ollama"] };
}
