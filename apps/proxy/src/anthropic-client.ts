// Tells the requests of Anthropic's clients from those of OpenAI's, which share the prefix `/v1`.
import type { IncomingMessage } from "node:http";

/** How Anthropic's API keys and logins begin. */
export const isAnthropicKey = (value: unknown): boolean =>
  /^(bearer +)?sk-ant-/i.test(String(value));

/** Anthropic's clients send their header on every route. */
export const speaksMessages = ({ headers, url = "" }: IncomingMessage): boolean =>
  "anthropic-version" in headers || /^[^?]*\/v1\/messages(\/|\?|$)/.test(url);

export const hasAnthropicKey = ({ headers }: IncomingMessage): boolean =>
  [headers.authorization, headers["x-api-key"]].some(isAnthropicKey);
