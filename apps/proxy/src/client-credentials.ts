// Which of a client's credentials are kept from the upstream.
import type { IncomingHttpHeaders } from "node:http";
import { parseJson } from "@callward/core";
import { asObject } from "@callward/core/internal";
import { isCredential } from "@callward/exchange";

/** Picks out headers and query parameters of a client's. */
export type Withheld = (name: string, value: string) => boolean;

/** The headers that say whose account a request to OpenAI is on. */
const ACCOUNT_HEADER = /^(chatgpt-|x-oai-|x-openai-fedramp$|openai-(organization|project)$)/;

/** The claim by which OpenAI's access tokens name their account. */
const LOGIN_CLAIM = "https://api.openai.com/auth";

export const isAnyCredential: Withheld = (name, value) =>
  isCredential(name, value) || ACCOUNT_HEADER.test(name);

export const isPartOfLogin: Withheld = (name) =>
  name === "authorization" || ACCOUNT_HEADER.test(name);

/** Codex sends the account's header with each kind of login, but other clients may leave it out. */
export function hasChatGptLogin(headers: IncomingHttpHeaders): boolean {
  if ("chatgpt-account-id" in headers) return true;
  const [, payload] = /^bearer +[\w-]+\.([\w-]+)\./i.exec(headers.authorization ?? "") ?? [];
  const claims = payload && asObject(parseJson(Buffer.from(payload, "base64url").toString()));
  return Boolean(claims && LOGIN_CLAIM in claims);
}
