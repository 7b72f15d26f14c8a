// What a run comes to: the verdict, the reasons for it, and what to do next.
import { shellOf } from "@callward/proxy/internal";
import { contextAdvice } from "../context-advice.js";
import type { TestedBackend } from "./backend.js";
import type { Cell, Row } from "./cell.js";
import { type Client, CODEX } from "./clients.js";
import type { Examination } from "./examine.js";
import type { DoctorFlags } from "./flags.js";
import { CHAT, STRICTEST } from "./needs.js";
import type { Target } from "./target.js";

/** Also the output of `--json`. */
export interface Report {
  readonly works: boolean;
  readonly agent: string;
  readonly upstream: string;
  readonly model: string | undefined;
  readonly identity: string | undefined;
  /** The profile that comes closest to what the backend needs. */
  readonly profile: string | undefined;
  readonly checks: readonly Row[];
  /** Why the checks ended early. */
  readonly error: { readonly message: string; readonly said: string | undefined } | undefined;
  readonly advice: readonly string[];
  readonly command: string | undefined;
  /** Whether `serve` and the launchers will use what was found. */
  readonly saved: boolean;
  readonly sent: { readonly requests: number; readonly tokens: number };
}

const MAX_SAID = 200;

export function reportOf(
  found: Examination,
  backend: TestedBackend,
  target: Target,
  flags: DoctorFlags,
): Report {
  const { conceal } = backend;
  const { rows, halt, needs } = found;
  const saved = found.saved === true;
  const named = needs?.added && !saved ? { profile: needs.added } : {};
  // A key is taken out first, since a cut could leave half of it.
  const quote = (words: string): string => {
    const line = conceal(words).replace(/\s+/g, " ").trim();
    // A template's refusal comes last, after its source.
    const half = MAX_SAID / 2;
    return line.length > MAX_SAID ? `${line.slice(0, half)} … ${line.slice(-half)}` : line;
  };
  const shown = (cell: Cell): Cell => (cell.said ? { ...cell, said: quote(cell.said) } : cell);
  const upstream = flags.upstream && { upstream: flags.upstream.replace(/\?.*/s, conceal) };
  const works = !halt && rows.every((row) => row.with.status !== "fail");
  return {
    works,
    agent: target.client.name,
    upstream: backend.url,
    model: found.model,
    identity: found.identity,
    profile: needs?.added ?? needs?.base,
    checks: rows.map((row) => ({ ...row, without: shown(row.without), with: shown(row.with) })),
    error: halt && { message: halt.message, said: halt.said && quote(halt.said) },
    advice: adviceOn(found, target.client),
    command: halt ? undefined : commandFor(found, target, { ...flags, ...upstream, ...named }),
    saved,
    sent: backend.wire.sent,
  };
}

function adviceOn({ rows, server, needs, halt, saved }: Examination, client: Client): string[] {
  const statusOf = (id: string): string => rows.find((row) => row.id === id)?.with.status ?? "";
  return [
    needs?.added === CHAT &&
      "This backend has only Chat Completions, which Codex does not speak, so the last column was measured with a translation. That leaves out hosted tools, such as web search.",
    needs?.added === STRICTEST &&
      `This backend needs more than callward can learn from its refusals, so the last column was measured with the rules of the ${STRICTEST} profile.`,
    needs?.added !== undefined &&
      !halt &&
      !saved &&
      (client === CODEX
        ? `That was not saved, since the store is memory or down, or learn is off. So give --profile ${needs.added}.`
        : `So give --profile ${needs.added}.`),
    ["fail", "warn"].includes(statusOf("context")) && contextAdvice(server, client),
    statusOf("call") === "fail" &&
      `${client.title} does all its work by calls. Check that the model and its chat template support tools, and that the server parses calls.`,
    statusOf("function-tools") === "unknown" &&
      "The backend reports no input_tokens, so a part that it drops silently cannot be seen.",
  ].filter((line) => typeof line === "string");
}

const withoutPassword = (store: string): string => store.replace(/\/\/.*@/s, "//[key]@");

/** Codex pulls a model that Ollama does not list under that very name. */
const withTag = (model: string): string => (/:[^/]*$/.test(model) ? model : `${model}:latest`);

function commandFor(found: Examination, target: Target, flags: DoctorFlags): string {
  const shell = shellOf();
  const option = (name: string, value: string | undefined): string[] =>
    value === undefined ? [] : [name, shell.quote(value)];
  const { keyVariable, isCodexProvider, client } = target;
  const holdsKey = keyVariable !== undefined && !isCodexProvider;
  // Codex's default provider would ask for a login, which Ollama has no use for.
  const forAgent =
    found.server === "ollama" && !isCodexProvider && client === CODEX
      ? ["--oss --local-provider ollama", ...option("-m", found.model && withTag(found.model))]
      : option(
          client === CODEX ? "-m" : "--model",
          isCodexProvider && found.model === target.model ? flags.model : found.model,
        );
  const command = [
    `callward ${client.name}`,
    ...option("--config", flags.config),
    ...option("--upstream", flags.upstream),
    ...option("--profile", flags.profile),
    ...option("--store", flags.store && withoutPassword(flags.store)),
    ...(forAgent.length > 0 ? ["--", ...forAgent] : []),
  ].join(" ");
  return holdsKey
    ? shell.runWith("CALLWARD_UPSTREAM_API_KEY", shell.valueOf(keyVariable), command)
    : command;
}
