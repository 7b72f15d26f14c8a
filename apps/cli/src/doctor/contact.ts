// The first contact with a backend: whether it answers, takes the key, and knows the route and model.
import type { ApiName } from "@callward/core";
import { type Client, CODEX } from "./clients.js";
import { asText, objectsIn } from "@callward/core/internal";
import { UsageError } from "../exit.js";
import { objectIn } from "../lenient.js";
import { type ProbeResult, type RawAnswer, readAnswer } from "./answer.js";
import { OUTPUT_CAP, QUESTION } from "./requests.js";
import { Halt, type Wire } from "./wire.js";

/** A fault that no later check can get past. */
export class ContactFault extends Halt {
  readonly row: "reach" | "api";
  /** For the table. */
  readonly brief: string;

  constructor(row: "reach" | "api", brief: string, message: string, said?: string) {
    super(message, said);
    this.row = row;
    this.brief = brief;
  }
}

export interface Contact {
  readonly wire: Wire;
  /** The base URL, with no query and no final slash. */
  readonly url: string;
  /** Names the key for the user, if one is sent. */
  readonly key: string | undefined;
}

const MAX_LISTED = 8;
const MAX_NAME_LENGTH = 256;
const NO_SUCH = /not[ _]found|not exist|no such|invalid|unknown|not a valid|not available/i;

const listed = (names: readonly string[]): string =>
  names.slice(0, MAX_LISTED).join(", ") +
  (names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : "");

const namesIn = (list: RawAnswer): string[] =>
  objectsIn(objectIn(list.body)?.data)
    .flatMap(({ id }) => asText(id) ?? [])
    .filter(({ length }) => length <= MAX_NAME_LENGTH);

/** The names that the backend lists. `Wire` asks only once. */
export const listModels = async ({ wire }: Pick<Contact, "wire">): Promise<string[]> =>
  namesIn(await wire.send("/models"));

export const isOnlyModel = (model: string, names: readonly string[]): boolean =>
  names.length === 1 && names[0] === model;

/** Gives the model to test. It costs nothing, and so comes first. */
export async function findModel(contact: Contact, given: string | undefined): Promise<string> {
  const list = await contact.wire.send("/models").catch((error: unknown) => {
    throw error instanceof Halt ? new ContactFault("reach", "unreachable", error.message) : error;
  });
  // A key may be good for responses and not for this list.
  if (given !== undefined) return given;
  checkAdmission(contact, list);
  const names = namesIn(list);
  if (names.length === 0) await checkVersion(contact);
  const [only] = names;
  if (only !== undefined && names.length === 1) return only;
  const choice = only === undefined ? "lists none" : `has ${listed(names)}`;
  throw new UsageError(`name a model with -m; the backend ${choice}`);
}

/**
 * Tells which API the backend has, from the answer to the simplest request. Throws if that shows a
 * fault in the URL, the key or the model.
 */
export async function findApi(
  contact: Contact,
  model: string,
  raw: RawAnswer,
  client: Client,
): Promise<ApiName> {
  const { status, refusal, response, events } = readAnswer(raw, client.api);
  checkAdmission(contact, raw);
  await checkModel(contact, model, raw);
  // LM Studio and web apps answer any path with 200.
  const isOther = status < 300 && !response && events.length === 0;
  if (!isOther && ![404, 405, 501].includes(status)) return client.api;
  if (client !== CODEX) {
    await checkVersion(contact);
    const message = `${contact.url}${client.path} gave no answer (${status}), and callward does not translate ${client.apiTitle} into another API. Check the base URL, or use an agent whose API the backend has.`;
    throw new ContactFault("api", `no ${client.apiTitle} API`, message, refusal);
  }

  const messages = [{ role: "user", content: QUESTION.text }];
  const body = JSON.stringify({ model, messages, max_tokens: OUTPUT_CAP.usual });
  const chat = await contact.wire.send("/chat/completions", body);
  if (Array.isArray(objectIn(chat.body)?.choices)) return "chat";
  await checkVersion(contact);
  // A missing route is often answered before the key or the model is looked at.
  checkAdmission(contact, chat);
  await checkModel(contact, model, chat);
  // The route is there, and the guard may learn what it refuses.
  if ([400, 422].includes(chat.status)) return "chat";
  const message = `${contact.url}/responses gave no response (${status}), and nor did /chat/completions (${chat.status}). Check the base URL and the model's name.`;
  throw new ContactFault("api", "no Responses API", message, refusal);
}

async function checkModel({ wire }: Contact, model: string, raw: RawAnswer): Promise<void> {
  const answer = readAnswer(raw);
  if (!refusesModel(answer, model)) return;
  const names = await listModels({ wire });
  const others = names.length > 0 ? ` It has ${listed(names)}.` : "";
  const message = `The backend does not know the model "${model}".${others}`;
  throw new ContactFault("reach", "unknown model", message, answer.refusal);
}

function refusesModel({ status, refusal = "" }: ProbeResult, model: string): boolean {
  const namesIt = refusal.includes(model) || /\bmodel\b|deployment/i.test(refusal);
  return (
    [400, 404, 422].includes(status) &&
    namesIt &&
    NO_SUCH.test(refusal) &&
    !/parameter|field/i.test(refusal)
  );
}

function checkAdmission({ key }: Contact, raw: RawAnswer): void {
  const { status, location = "elsewhere" } = raw;
  const { refusal = "" } = readAnswer(raw);
  if (status >= 300 && status < 400) {
    const message = `The backend redirects (${status}), and doctor follows no redirect. If you trust the new address, give its base URL to --upstream.`;
    throw new ContactFault("reach", "redirected", message, `Location: ${location}`);
  }
  // xAI and Google answer a wrong key with 400.
  if (status !== 401 && status !== 403 && !(status === 400 && /api[ _]key/i.test(refusal))) return;
  const [brief, message] = key
    ? ["key refused", `The backend refused ${key} (${status}).`]
    : [
        "needs a key",
        `The backend wants a key (${status}), and none was sent. Name its variable with --api-key-env.`,
      ];
  throw new ContactFault("reach", brief, message, refusal);
}

async function checkVersion({ wire, url }: Contact): Promise<void> {
  if (url.endsWith("/v1")) return;
  const list = await wire.send("/v1/models");
  if (list.status !== 401 && !Object.hasOwn(objectIn(list.body) ?? {}, "data")) return;
  throw new ContactFault("api", "the URL lacks /v1", `The base URL lacks /v1: use ${url}/v1`);
}
