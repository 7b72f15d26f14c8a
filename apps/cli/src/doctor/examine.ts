// One run of the doctor, from the first contact to what the backend needs.
import type { Profile } from "@callward/core";
import { mergeSwitches } from "@callward/core/internal";
import { identifyUpstream } from "@callward/proxy/internal";
import type { Ask } from "./answer.js";
import type { TestedBackend } from "./backend.js";
import { type Cell, fail, ok, refused, type Row, unknown } from "./cell.js";
import type { Client } from "./clients.js";
import { checksFor, type Known } from "./checks.js";
import { ContactFault, findApi, findModel } from "./contact.js";
import { CHAT, type Needs, STRICTEST, switchesOf } from "./needs.js";
import { HELLO } from "./requests.js";
import { bodyOf, direct, guarded, type GuardedRoute } from "./routes.js";
import { Halt } from "./wire.js";

export interface Examination {
  rows: Row[];
  model?: string;
  /** What callward takes the backend for, in a sentence. */
  identity?: string;
  server?: Profile["server"];
  /** What it took to get each row's `with`. */
  needs?: Needs;
  /** Whether `serve` and the launchers now have those needs. */
  saved?: boolean;
  /** Why the run ended early. */
  halt?: Halt;
}

type Progress = (step: string) => void;

const TITLES = { reach: "Reach and login", api: "API" } as const;

export async function examine(
  backend: TestedBackend,
  model: string | undefined,
  progress: Progress,
): Promise<Examination> {
  const found: Examination = { rows: [] };
  try {
    progress(TITLES.reach);
    found.model = await findModel(backend, model);
    await fillIn(found, backend, found.model, progress);
  } catch (error) {
    if (!(error instanceof Halt)) throw error;
    found.halt = error;
    if (error instanceof ContactFault) {
      if (error.row === "api") found.rows.push(same("reach", ok("answers")));
      found.rows.push(same(error.row, fail(error.brief)));
    }
  }
  return found;
}

const same = (id: keyof typeof TITLES, cell: Cell): Row => ({
  id,
  title: TITLES[id],
  without: cell,
  with: cell,
});

async function fillIn(
  found: Examination,
  backend: TestedBackend,
  model: string,
  progress: Progress,
): Promise<void> {
  const { wire, settings, maySendLong, client } = backend;
  const { rows } = found;
  const hello = await wire.send(client.path, bodyOf(model, HELLO, client));
  const isChat = (await findApi(backend, model, hello, client)) !== client.api;
  const checks = checksFor(client);
  rows.push(same("reach", ok(backend.key ? "answers; key taken" : "answers")));

  // Only now, since Ollama knows a context's size once the model is loaded.
  const { guard, models, server, description } = await identifyUpstream(settings);
  Object.assign(found, { identity: description, server });
  const told = await models?.switchesFor(model);
  const known: Known = { contextSize: await models?.contextSizeOf(model), maySendLong, client };
  const plain = direct(wire, model, client);
  const base = guard.profile.name;
  const under = (added: Needs["added"]): GuardedRoute =>
    guarded(
      wire,
      model,
      guard,
      {
        ...known,
        switches: mergeSwitches([told ?? {}, switchesOf(added)]),
      },
      client,
    );
  const added = isChat && !guard.readProblem ? CHAT : undefined;
  const route = under(added);
  found.needs = {
    base,
    added,
    faults: added ? ["It has no /responses."] : [],
    lessons: route.lessons,
  };

  const bare = isChat ? fail("only Chat Completions") : await judgeApi(plain, client);
  const api = { ...same("api", bare), with: await judgeApi(route.ask, client) };
  rows.push(api);
  if (api.with.status === "fail") throw new Halt("The backend refuses even the simplest request.");
  for (const [at, { id, title, judge }] of checks.entries()) {
    progress(`${title} (${at + 1} of ${checks.length})`);
    rows.push({
      id,
      title,
      without: isChat ? unknown("no /responses") : await judge(plain, known),
      with: await judge(route.ask, known),
    });
  }

  // No profile makes a context larger.
  const isCurable = ({ id, with: cell }: Row): boolean =>
    cell.status === "fail" && id !== "context";
  // The chat dialect lowers all that the strictest profile does.
  if (!rows.some(isCurable) || base === STRICTEST || isChat) return;
  progress(`Trying the ${STRICTEST} profile`);
  const retry = under(STRICTEST);
  const cured: Row[] = [];
  for (const row of rows) {
    const check = checks.find(({ id }) => id === row.id);
    cured.push(check ? { ...row, with: await check.judge(retry.ask, known) } : row);
  }
  if (cured.filter(isCurable).length >= rows.filter(isCurable).length) return;
  const faults = rows.filter(isCurable).map((row) => `${row.title}: ${row.with.text}.`);
  found.rows = cured;
  found.needs = { base, added: STRICTEST, faults, lessons: retry.lessons };
}

async function judgeApi(ask: Ask, { apiTitle }: Client): Promise<Cell> {
  const answer = await ask(HELLO);
  if (answer.refusal !== undefined) return refused(answer);
  return ok(answer.isTranslated ? "translated to chat" : apiTitle);
}
