import type { JsonObject } from "../json/values.js";

/** How two calls of a tool that has a side effect are compared. */
export interface Comparison {
  /** Arguments that may differ between two sends of one call. */
  readonly volatile?: readonly string[] | undefined;
  /** List arguments whose order does not matter. */
  readonly unordered?: readonly string[] | undefined;
  /** An argument that makes the call a harmless poll when it is empty or missing. */
  readonly pollIfEmpty?: string | undefined;
  /** An argument, and the value of it that makes the call a harmless read. */
  readonly readIf?: readonly [argument: string, value: string] | undefined;
  /** The argument that names the one file which the tool writes. */
  readonly file?: string | undefined;
  /** The argument that names the terminal session into which the tool types. */
  readonly session?: string | undefined;
}

/** A tool of an agent that has a side effect. */
export interface AgentTool extends Comparison {
  /** Each with its namespace, if it has one, so that an MCP tool of the same name does not match. */
  readonly names: readonly string[];
  /** For a name that is too common to go by: the function must have these parameters too. */
  readonly parameters?: readonly string[];
  /** For a shell: the command, or list of commands, in a call's arguments. A custom call's text is `input`. */
  readonly runs?: (input: JsonObject) => unknown;
}

export type Header = (name: string) => string | undefined;

/** What callward knows of an agent or an SDK. */
export interface Agent {
  readonly sideEffects: readonly AgentTool[];
  /** How the output begins when the agent has no such tool. */
  readonly unsupported: readonly RegExp[];
  /** How the output begins when the agent cannot use the call's arguments. */
  readonly unparsable: readonly RegExp[];
  /** How the output begins both for that and for a tool that failed. The tool's schema tells which. */
  readonly unexplained?: readonly RegExp[];
  /** For an agent with a tool that calls another: the call within. */
  wrappedCall?(name: string, input: JsonObject): { name: unknown; input: unknown } | undefined;
  /** For an agent that stores a rejected call in another form: the call as the model made it. */
  rejectedCall?(stored: JsonObject): { name: string; arguments: string | undefined } | undefined;
  /** Whether a request with these headers comes from this agent. */
  isSender?(header: Header): boolean;
  /** The profile of the agent's own backend. It makes other clients' requests like the agent's. */
  readonly ownBackend?: string;
  /** It reads events that are not in the API, and skips those that it does not know. */
  readonly readsPrivateEvents?: true;
  /** It fails if an id changes between events, or takes the items from the terminal event alone. */
  readonly isStrict?: true;
}
