import type { Switches } from "@callward/core";
import { type JsonObject, mergeSwitches, objectsIn } from "@callward/core/internal";
import type { ModelFacts } from "@callward/exchange";
import type { Upstream } from "../transport/upstream.js";
import { cached } from "./answers.js";
import { objectIn, type Question, replyTo } from "./ask.js";
import { asContextSize } from "./context-size.js";

/** How to read an entry in a server's list of its models. */
export interface Listing {
  readonly question: Question;
  readonly name: (entry: JsonObject) => unknown;
  readonly size: (entry: JsonObject) => unknown;
  /** Without it, no turn waits for the list. */
  readonly switches?: (entry: JsonObject) => Switches | undefined;
}

/** The facts of a server that lists its models. A gateway may have several under one name, and any may get the request. */
export function listedFacts(
  upstream: () => Upstream,
  { question, name, size, switches }: Listing,
): ModelFacts {
  /** A gateway that wants a key is not asked again, before every turn, until the settings change. */
  let refusing: Upstream | undefined;
  const entries = cached(async () => {
    const asked = upstream();
    const reply = asked === refusing ? undefined : await replyTo(asked, question);
    if (reply?.status === 401 || reply?.status === 403) refusing = asked;
    const list = objectIn(reply);
    return list && objectsIn(list.data);
  });
  const entriesOf = async (model: string): Promise<JsonObject[]> =>
    (await entries(""))?.filter((each) => name(each) === model) ?? [];
  return {
    async switchesFor(model) {
      const all = switches ? (await entriesOf(model)).flatMap((each) => switches(each) ?? []) : [];
      return all.length > 0 ? mergeSwitches(all) : undefined;
    },
    async contextSizeOf(model) {
      const sizes = (await entriesOf(model)).flatMap((each) => asContextSize(size(each)) ?? []);
      return asContextSize(Math.min(...sizes));
    },
  };
}
