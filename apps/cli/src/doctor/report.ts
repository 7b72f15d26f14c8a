// What a run comes to: the verdict, the reasons for it, and what to do next.
import { contextAdvice } from "../context-advice.js";
import { profileBlock } from "../profile-block.js";
import type { TestedBackend } from "./backend.js";
import type { Cell, Row } from "./cell.js";
import type { Examination } from "./examine.js";
import type { DoctorFlags } from "./flags.js";
import { CHAT, profileFor, STRICTEST } from "./profiles.js";
import type { Target } from "./target.js";

/** Also the output of `--json`. */
export interface Report {
  readonly works: boolean;
  readonly upstream: string;
  readonly model: string | undefined;
  readonly identity: string | undefined;
  /** The profile that has all that the backend needs. It is that of `paste`, if there is one. */
  readonly profile: string | undefined;
  readonly checks: readonly Row[];
  /** Why the checks ended early. */
  readonly error: { readonly message: string; readonly said: string | undefined } | undefined;
  readonly advice: readonly string[];
  readonly command: string | undefined;
  /** TOML for a config file. */
  readonly paste: string | undefined;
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
  const profile = needs && profileFor(needs);
  const name = typeof profile === "object" ? profile.name : profile;
  // Lessons are learned again in every run, so the command works before they are pasted.
  const named = needs?.added && name ? { profile: name } : {};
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
    upstream: backend.url,
    model: found.model,
    identity: found.identity,
    profile: name,
    checks: rows.map((row) => ({ ...row, without: shown(row.without), with: shown(row.with) })),
    error: halt && { message: halt.message, said: halt.said && quote(halt.said) },
    advice: adviceOn(found, name),
    command: halt ? undefined : commandFor(found, target, { ...flags, ...upstream, ...named }),
    paste: typeof profile === "object" && !halt ? profileBlock(profile) : undefined,
    sent: backend.wire.sent,
  };
}

function adviceOn(
  { rows, server, needs, halt }: Examination,
  profile: string | undefined,
): string[] {
  const statusOf = (id: string): string => rows.find((row) => row.id === id)?.with.status ?? "";
  return [
    needs?.added === CHAT &&
      `This backend has only Chat Completions, which Codex does not speak, so the last column was measured with the ${CHAT} profile. That translates, and leaves out hosted tools, such as web search.`,
    needs?.added === STRICTEST &&
      `This backend needs more than callward can learn from its refusals, so the last column was measured with the ${STRICTEST} profile. That leaves out hosted tools, such as web search.`,
    !halt &&
      needs !== undefined &&
      !needs.added &&
      needs.lessons.length > 0 &&
      `callward learned from this backend's refusals, and does so by itself in every run. To save those attempts, paste the profile below and add --profile ${profile}.`,
    ["fail", "warn"].includes(statusOf("context")) && contextAdvice(server),
    statusOf("call") === "fail" &&
      "Codex does all its work by calls. Check that the model and its chat template support tools, and that the server parses calls.",
    statusOf("function-tools") === "unknown" &&
      "The backend reports no input_tokens, so a part that it drops silently cannot be seen.",
  ].filter((line) => typeof line === "string");
}

const quoted = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** Codex pulls a model that Ollama does not list under that very name. */
const withTag = (model: string): string => (/:[^/]*$/.test(model) ? model : `${model}:latest`);

function commandFor(found: Examination, target: Target, flags: DoctorFlags): string {
  const option = (name: string, value: string | undefined): string[] =>
    value === undefined ? [] : [name, quoted(value)];
  const { keyVariable, isCodexProvider } = target;
  const holdsKey = keyVariable !== undefined && !isCodexProvider;
  // Codex's default provider would ask for a login, which Ollama has no use for.
  const forCodex =
    found.server === "ollama" && !isCodexProvider
      ? ["--oss --local-provider ollama", ...option("-m", found.model && withTag(found.model))]
      : option("-m", isCodexProvider && found.model === target.model ? flags.model : found.model);
  return [
    ...(holdsKey ? [`CALLWARD_UPSTREAM_API_KEY="$${keyVariable}"`] : []),
    "callward codex",
    ...option("--config", flags.config),
    ...option("--upstream", flags.upstream),
    ...option("--profile", flags.profile),
    ...(forCodex.length > 0 ? ["--", ...forCodex] : []),
  ].join(" ");
}
