import { asList, asObject, type JsonObject } from "@callward/core/internal";
import type { ModelFacts } from "@callward/exchange";
import type { Upstream } from "../transport/upstream.js";
import { cached } from "./answers.js";
import { ask, type Question } from "./ask.js";
import { asContextSize } from "./context-size.js";

/**
 * The facts of a server that gives context sizes in a list of its models.
 *
 * @param read Gives an entry's name and size.
 */
export function listedFacts(
  upstream: () => Upstream,
  question: Question,
  read: (entry: JsonObject) => readonly [name: unknown, size: unknown],
): ModelFacts {
  const entries = cached(async () => {
    const list = await ask(upstream(), question);
    return list && asList(list.data).map((each) => read(asObject(each) ?? {}));
  });
  return {
    switchesFor: () => Promise.resolve(undefined),
    async contextSizeOf(model) {
      const own = (await entries(""))?.filter(([name]) => name === model) ?? [];
      // A gateway may have several deployments under one name, and any may get the request.
      return asContextSize(Math.min(...own.flatMap(([, size]) => asContextSize(size) ?? [])));
    },
  };
}
