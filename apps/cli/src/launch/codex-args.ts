import { parseArgs } from "node:util";

/** The saved thread that `resume` or `fork` is to go on with. */
export interface Resumption {
  readonly isFork: boolean;
  /** An id or a name. With none, and no `--last`, Codex shows a list. */
  readonly thread: string | undefined;
  readonly isLast: boolean;
  readonly isInAnyFolder: boolean;
  /** Whether the threads of `codex exec` count. */
  readonly includesExec: boolean;
  /** The arguments with this id in place of the name or `--last`. */
  naming(id: string): string[];
}

/** What Codex's own arguments say about where its requests go. */
export interface CodexArgs {
  readonly words: readonly string[];
  /** Each `-c key=value`, in order. */
  readonly overrides: readonly string[];
  readonly profile: string | undefined;
  readonly model: string | undefined;
  /** The folder that Codex will work in, if not ours. */
  readonly folder: string | undefined;
  readonly isExec: boolean;
  /** False for `--help`, `login` and the like. */
  readonly runsModel: boolean;
  readonly resumption: Resumption | undefined;
  readonly isOss: boolean;
  readonly localProvider: string | undefined;
  readonly ignoresUserConfig: boolean;
  /** Whether Codex would run on another machine or server, whose requests we cannot redirect. */
  readonly isRemote: boolean;
  /** The arguments with a `-c` for each of these, which win over the user's. */
  withOverrides(overrides: readonly string[]): string[];
}

/** Declared so that a value is not taken for the subcommand, nor `-icat.png` for `-i -c at.png`. */
const WITH_VALUE = {
  config: "c",
  profile: "p",
  model: "m",
  cd: "C",
  image: "i",
  sandbox: "s",
  "ask-for-approval": "a",
  "output-last-message": "o",
  "local-provider": "",
  enable: "",
  disable: "",
  "add-dir": "",
  color: "",
  "output-schema": "",
  "thread-source": "",
  "cyber-access-program": "",
  remote: "",
  "remote-auth-token-env": "",
  env: "",
};

const OPTIONS = Object.fromEntries(
  Object.entries(WITH_VALUE).map(([name, short]) => [
    name,
    { type: "string" as const, ...(short && { short }) },
  ]),
);

/** Any other first word is a prompt, or a subcommand that runs a model. */
const CHORES =
  /^(log(in|out)|mcp|plugin|completion|update|doctor|sandbox|debug|(un)?archive|delete|migrate-[\w-]+|features|help)$/;

/** Reads the options that decide where Codex's requests go. It does not check the others. */
export function readCodexArgs(args: readonly string[]): CodexArgs {
  const { tokens } = parseArgs({ args: [...args], strict: false, tokens: true, options: OPTIONS });
  const options = tokens.filter((token) => token.kind === "option");
  const named = (name: string): typeof options => options.filter((token) => token.name === name);
  // Codex also takes `-p=work`.
  const values = (name: string): string[] =>
    named(name).map(({ value = "" }) => value.replace(/^=/, ""));

  const has = (...names: string[]): boolean => names.some((name) => named(name).length > 0);

  const bare = tokens.filter((token) => token.kind === "positional");
  const end = tokens.find((token) => token.kind === "option-terminator")?.index ?? Infinity;
  const commandAt = (at: number): string =>
    ((bare[at]?.index ?? end) < end && bare[at]?.value) || "";
  const isExec = ["exec", "e"].includes(commandAt(0));
  const runsModel = !has("help", "h", "version", "V") && !CHORES.test(commandAt(0));

  function readResumption(at: number): Resumption | undefined {
    const [command, next] = bare.slice(at);
    if (!runsModel || !command || !["resume", "fork"].includes(commandAt(at))) return undefined;
    // Beside `--last`, a single word is the prompt.
    const thread = has("last") && bare.length < at + 3 ? undefined : next;
    const dropped = [...named("last"), thread].map((token) => token?.index);
    return {
      isFork: command.value === "fork",
      thread: thread?.value,
      isLast: has("last"),
      isInAnyFolder: has("all"),
      includesExec: isExec || has("include-non-interactive"),
      naming: (id) =>
        args.flatMap((word, index) => {
          if (index === command.index) return [word, id];
          return dropped.includes(index) ? [] : [word];
        }),
    };
  }

  // Ours goes right after the user's last `-c`, since the last one wins. At the end of the line, a
  // subcommand could take it as an argument of its own.
  const last = named("config").at(-1);
  const place = last ? last.index + (last.inlineValue ? 1 : 2) : 0;
  return {
    words: args,
    overrides: values("config"),
    profile: values("profile").at(-1),
    model: values("model").at(-1),
    folder: values("cd").at(-1),
    isExec: isExec || commandAt(0) === "review",
    runsModel,
    resumption: readResumption(isExec ? 1 : 0),
    isOss: has("oss"),
    localProvider: values("local-provider").at(-1),
    ignoresUserConfig: has("ignore-user-config"),
    isRemote: has("remote", "cloud"),
    withOverrides: (added) => args.toSpliced(place, 0, ...added.flatMap((each) => ["-c", each])),
  };
}
