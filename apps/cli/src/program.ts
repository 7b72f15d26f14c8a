// Each command's modules load only when it runs, so that `serve` and `--help` start quickly.
import { Command, Option } from "commander";
import type { CacheDiffFlags } from "./commands/cache-diff.js";
import type { CheckFlags } from "./commands/check.js";
import type { LessonsFlags } from "./commands/lessons.js";
import type { RulesFlags } from "./commands/rules.js";
import type { TrustFlags } from "./commands/trust.js";
import type { DoctorFlags } from "./doctor/flags.js";
import {
  CONFIG_HELP,
  type GuardFlags,
  type JsonFlag,
  parsePort,
  type ProxyFlags,
  STORE_HELP,
  withGuardFlags,
  withProxyFlags,
} from "./flags.js";
import { LAUNCHERS } from "./launch/launchers.js";
import manifest from "../package.json" with { type: "json" };

const JSON_HELP = "print the result as JSON";

const examples = (...lines: string[]): string =>
  `\nExamples:\n${lines.map((line) => `  callward ${line}`).join("\n")}`;

/** The `callward` command. It never exits: it throws, or leaves its code in `process.exitCode`. */
export function createProgram(): Command {
  const program = new Command("callward")
    .description(manifest.description)
    .version(manifest.version)
    .enablePositionalOptions()
    .showHelpAfterError("(add --help for usage)")
    .exitOverride()
    .addHelpText(
      "after",
      `${examples(
        "demo                 see the faults, with and without the guard",
        "codex                run Codex behind the guard",
        "claude               or Claude Code; also opencode, pi, qwen and cline",
        "doctor               find out whether Codex will work on a backend",
        "run -- node agent.js run any other client behind it",
      )}\n\nExit codes: 0 clean, 1 a fault was found, 2 misuse or bad input.`,
    );
  addProxyCommands(program);
  addDoctor(program);
  addLessons(program);
  addOfflineCommands(program);
  addTrust(program);
  return program;
}

function addProxyCommands(program: Command): void {
  withProxyFlags(program.command("serve"), "8787")
    .description("run the proxy")
    .addHelpText(
      "after",
      examples("serve", "serve --upstream http://127.0.0.1:8080/v1 --profile llama.cpp"),
    )
    .action(async (flags: ProxyFlags) => {
      const { serve } = await import("./commands/serve.js");
      await serve(flags);
    });

  withProxyFlags(program.command("codex"), "a free one")
    .description("run Codex through a proxy of its own")
    .usage("[options] [-- codex args]")
    .argument("[args...]", "arguments for Codex")
    .option("-m, --model <name>", "passed on to Codex")
    .showHelpAfterError("(Codex's own options go after --, as in `callward codex -- --search`)")
    .passThroughOptions()
    .addHelpText(
      "after",
      examples(
        "codex",
        'codex --dry-run -- exec "Run the tests."',
        "codex --profile ollama -- --oss --local-provider ollama",
      ),
    )
    .action(async (args: string[], flags: ProxyFlags) => {
      const { codex } = await import("./commands/codex.js");
      process.exitCode = await codex(args, flags);
    });

  addLaunchers(program);

  withProxyFlags(program.command("run"), "a free one")
    .description(
      "run a program through a proxy of its own, by OPENAI_BASE_URL and ANTHROPIC_BASE_URL",
    )
    .usage("[options] -- <command> [args...]")
    .argument("<command>", "the program")
    .argument("[args...]", "its arguments")
    .passThroughOptions()
    .addHelpText(
      "after",
      examples("run -- node agent.js", "run --side-effect 'send_*' -- python agent.py"),
    )
    .action(async (command: string, args: string[], flags: ProxyFlags) => {
      const { run } = await import("./commands/run.js");
      process.exitCode = await run(command, args, flags);
    });

  program
    .command("demo")
    .description("play known faults with and without the guard; needs no key or network")
    .option("--json", JSON_HELP)
    .addHelpText("after", examples("demo"))
    .action(async (flags: JsonFlag) => {
      const { demo } = await import("./commands/demo.js");
      await demo(flags);
    });
}

function addLaunchers(program: Command): void {
  for (const { name, title, load } of LAUNCHERS) {
    withProxyFlags(program.command(name), "a free one")
      .description(`run ${title} through a proxy of its own`)
      .usage(`[options] [-- ${name} args]`)
      .argument("[args...]", `arguments for ${title}`)
      .option("-m, --model <name>", `passed on to ${title}`)
      .showHelpAfterError(
        `(${title}'s own options go after --, as in \`callward ${name} -- --help\`)`,
      )
      .passThroughOptions()
      .addHelpText("after", examples(name, `${name} --upstream http://127.0.0.1:8080/v1 -m MODEL`))
      .action(async (args: string[], flags: ProxyFlags) => {
        const [{ agent }, { launcher }] = await Promise.all([
          import("./commands/agent.js"),
          load(),
        ]);
        process.exitCode = await agent(launcher, args, flags);
      });
  }
}

function addDoctor(program: Command): void {
  program
    .command("doctor")
    .description("test a backend for what an agent needs, with and without the guard")
    .option("--agent <name>", "codex, claude, opencode, pi, qwen or cline (default: codex)")
    .option("--upstream <url>", "the backend's base URL (default: that of the agent's provider)")
    .option("-m, --model <name>", "the model (default: the agent's, or the backend's only one)")
    .option("--api-key-env <name>", "the environment variable that holds the key")
    .option("--full", "send the long context and cache probes to another machine too")
    .option("--profile <name>", "the profile to test (default: the one that callward picks)")
    .option("--store <where>", STORE_HELP)
    .option("--config <file>", CONFIG_HELP)
    .option("--json", JSON_HELP)
    .addHelpText(
      "after",
      `${examples(
        "doctor",
        "doctor --upstream http://127.0.0.1:11434/v1 -m qwen3.5",
        "doctor --agent claude --upstream http://127.0.0.1:8080/v1",
        "doctor --upstream https://api.x.ai/v1 -m MODEL --api-key-env XAI_API_KEY",
      )}\n\nExit codes: 0 the agent will work, 1 it will not, 2 misuse.`,
    )
    .action(async (flags: DoctorFlags) => {
      const { doctor } = await import("./commands/doctor.js");
      process.exitCode = await doctor(flags);
    });
}

function addLessons(program: Command): void {
  program
    .command("lessons")
    .description("show what is known of each backend and why, or forget it")
    .option("--upstream <url>", "only this backend, by its base URL or its host")
    .option("-m, --model <name>", "only this model")
    .addOption(new Option("--forget", "forget what is shown").conflicts(["port", "host"]))
    .option("--store <where>", STORE_HELP)
    .option("--port <n>", "ask the proxy on this port, and not the store", parsePort)
    .option("--host <address>", "ask the proxy at this address, and not the store")
    .option("--config <file>", CONFIG_HELP)
    .option("--json", JSON_HELP)
    .addHelpText(
      "after",
      examples(
        "lessons",
        "lessons --forget",
        "lessons --forget --upstream 127.0.0.1:8000 -m qwen3",
      ),
    )
    .action(async (flags: LessonsFlags) => {
      const { lessons } = await import("./commands/lessons.js");
      await lessons(flags);
    });
}

function addOfflineCommands(program: Command): void {
  withGuardFlags(program.command("check"))
    .description("run the guard on saved traffic and print its findings")
    .argument("[files...]", "traffic, captures, HAR files or Codex rollouts; - is standard input")
    .option("--request <file>", "the request that the replies answer, for its tools")
    .addOption(
      new Option("--fix", "print the repaired traffic; findings go to standard error").conflicts(
        "dryRun",
      ),
    )
    .option("--json", "print the findings as JSON")
    .addHelpText(
      "after",
      examples(
        "check --request request.json reply.sse",
        "check --profile functions-only --fix request.json > repaired.json",
        "check captures/",
        "check ~/.codex/sessions",
      ),
    )
    .action(async (files: string[], flags: CheckFlags) => {
      const { check } = await import("./commands/check.js");
      process.exitCode = await check(files, flags);
    });

  program
    .command("cache-diff")
    .description("show where a request leaves the cached prefix of an earlier one")
    .argument("<parent>", "the earlier request's body: plain, gzip or zstd; - is standard input")
    .argument("<child>", "that of its fork, or of its next turn")
    .option("--call-id <id>", "the spawn call that ends the prefix (default: found in the input)")
    .option("--json", JSON_HELP)
    .addHelpText("after", examples("cache-diff parent.json child.json"))
    .action(async (parent: string, child: string, flags: CacheDiffFlags) => {
      const { cacheDiff } = await import("./commands/cache-diff.js");
      process.exitCode = await cacheDiff(parent, child, flags);
    });

  withGuardFlags(program.command("rules"))
    .description("list the rules, and the mode that each runs in")
    .option("--model <name>", "add the profiles that cover this model")
    .option("--json", JSON_HELP)
    .addHelpText("after", examples("rules --profile vllm", "rules --model gpt-5.3-codex-spark"))
    .action(async (flags: RulesFlags) => {
      const { rules } = await import("./commands/rules.js");
      await rules(flags);
    });

  withGuardFlags(program.command("profiles"))
    .description("list the backend profiles, and mark the one in force")
    .option("--json", "print every profile in full, as JSON")
    .addHelpText("after", examples("profiles", "profiles --config callward.toml --json"))
    .action(async (flags: GuardFlags & JsonFlag) => {
      const { profiles } = await import("./commands/profiles.js");
      profiles(flags);
    });
}

function addTrust(program: Command): void {
  program
    .command("trust")
    .description("let a folder's callward.toml count, until it changes; read it first")
    .argument("[path]", "the file, or its folder", ".")
    .option("--revoke", "take the trust back")
    .addHelpText("after", examples("trust", "trust --revoke ../project"))
    .action(async (path: string, flags: TrustFlags) => {
      const { trust } = await import("./commands/trust.js");
      trust(path, flags);
    });
}
