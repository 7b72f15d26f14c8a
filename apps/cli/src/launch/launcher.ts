import type { Profile } from "@callward/core";
import type { Invocation } from "./child.js";
import type { Scratch } from "./scratch.js";

/** What is known once the proxy listens. */
export interface Run {
  /** The proxy's base URL, with or without a `/v1` after it. It may hold the run's secret. */
  readonly base: string;
  readonly upstream: URL;
  /** Whether the agent's own credentials are kept from the upstream. */
  readonly isDetour: boolean;
  /** The kind of server that the upstream is, if that is known. */
  readonly server: Profile["server"];
  /** False in a dry run, in which the agent's requests must stay as they are. */
  readonly mayTune: boolean;
  /** The model's context in tokens, if its server states it. `undefined` in a dry run. */
  readonly contextSize: number | undefined;
}

/** The agent's arguments and variables for a run. Only variables and files may hold `base`. */
export type Redirect = (run: Run) => Pick<Invocation, "args" | "env">;

/** Where an agent would send its requests, and how it is made to send them to the proxy. */
export interface Provider {
  /** For messages, such as `pi's provider "local"`. */
  readonly name: string;
  /** `undefined` if only the agent knows it. */
  readonly url: string | undefined;
  /** Whether the agent puts `/v1` after that URL. */
  readonly addsVersion?: boolean;
  readonly isMessages?: boolean;
  /** The project's file that names that URL, if the agent might not trust it. */
  readonly namedIn?: string | undefined;
  readonly model: string | undefined;
  readonly redirect: Redirect;
}

/** What a launcher is asked to start. */
export interface Start {
  readonly args: readonly string[];
  /** The model in those arguments. */
  readonly model: string | undefined;
  /** The upstream that callward's own settings name. */
  readonly upstream: string | undefined;
  readonly scratch: Scratch;
}

/** How one agent is started behind a proxy. */
export interface Launcher {
  readonly command: string;
  readonly title: string;
  /** Its name on npm. */
  readonly package: string;
  /** The options, and first arguments, with which its requests would go round the proxy. */
  readonly unguarded: readonly string[];
  /** The agent's current provider, or why it has none that can be guarded. */
  find(start: Start): Promise<Provider | string>;
  /** For an agent with many providers: declares one for this run, on Chat Completions. */
  declare?(start: Start, model: string): Redirect | Promise<Redirect>;
}

/** For an agent that starts only with a key. The upstream never gets it. */
export const PLACEHOLDER_KEY = "callward-placeholder";

/** The id of the provider that {@link Launcher.declare} adds. */
export const DECLARED_ID = "callward";

export const installAdvice = (launcher: Launcher): string =>
  `install it with \`npm install -g ${launcher.package}\``;
