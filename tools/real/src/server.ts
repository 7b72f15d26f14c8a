import { MODELS } from "callward/test/support/codex-home.js";
import type { Script } from "./model/script.js";

/** The name that the model is served under. It gets Codex to offer a patch tool and a search. */
export const MODEL = MODELS.classic;

/** Ends the noise that a model writes if the server's grammar blocks its reply. */
export const MAX_REPLY_TOKENS = 200;

export interface ServerOptions {
  readonly script: Script;
  /** The model's name. Default: `MODEL`. */
  readonly name?: string;
  /** In tokens. Default: `FULL_CONTEXT`. With `"default"` the server chooses. */
  readonly context?: number | "default";
}

/** A real server on loopback, which stops when the test ends. */
export interface Server {
  /** The base URL, with `/v1`. */
  readonly url: string;
  /** The prompt of the last request, as the server rendered it. */
  readonly lastPrompt: () => Promise<string>;
}
