import { setTimeout as sleep } from "node:timers/promises";
import type { Profile } from "@callward/core";
import type { KnownServer } from "@callward/proxy/internal";
import { tell } from "../terminal.js";

/** The longest that the program waits for the upstream to describe itself, or its model. */
const WAIT_MS = 2000;

export const soon = <T>(answer: Promise<T> | undefined): Promise<T | undefined> =>
  Promise.race([answer, sleep(WAIT_MS, undefined, { ref: false })]);

/** What is known of the program's model. */
export interface ModelContext {
  /** In tokens, as the server states it. */
  readonly size: number | undefined;
  readonly seesImages: boolean;
  readonly server: Profile["server"];
}

/** Waits for the model to load where only that shows its size. The first turn would wait as long. */
export async function contextOf(
  model: string,
  known: KnownServer | undefined,
): Promise<ModelContext> {
  const { models, guard, server, base } = known ?? {};
  const notice = setTimeout(() => tell(`waiting for ${base?.host} to load the model.`), WAIT_MS);
  await models?.load?.(model);
  clearTimeout(notice);
  const [size, switches] = await Promise.all([
    soon(models?.contextSizeOf(model)),
    soon(models?.switchesFor(model)),
  ]);
  const isBlind =
    switches?.rules?.includes("image-notes") || guard?.modeOf("image-notes", model) === "fix";
  return { size, seesImages: !isBlind, server };
}
