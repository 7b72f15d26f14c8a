// A long call waits as bytes, and counts towards the memory budget.
import { createGuard } from "@callward/core";
import {
  assistantMessage,
  classicRequest,
  execCommand,
  fromSse,
  readStory,
  replayOf,
  streamEvents,
  toSse,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { RequestError } from "../src/index.js";
import { contextWith, overHttp, overSocket } from "./support/transports.js";

const long = execCommand("wörd ".repeat(1000));
const push = execCommand("git push");
const eventsOf = (...items: object[]) => streamEvents(items, { deltaLength: 4 });
const spaced = (text: string) => text.replaceAll('","', '", "');

test.each(["openai", "functions-only"] as const)("under %s it keeps its bytes", async (profile) => {
  const context = () => contextWith({ guard: createGuard({ profile }) });
  const stream = spaced(toSse(eventsOf(long))).replaceAll("\n", "\r\n");
  expect(await overHttp(classicRequest(), stream, { chunkSize: 999, context: context() })).toBe(
    stream,
  );
  const messages = eventsOf(long).map((event) => spaced(JSON.stringify(event)));
  expect(await overSocket(classicRequest(), messages, context())).toEqual(messages);
});

test("it is hidden, or numbered anew, like a short one", async () => {
  const events = eventsOf(push, replayOf(push), long, replayOf(long), assistantMessage("Done."));
  const got = fromSse(await overHttp(classicRequest(), toSse(events)));
  expect(readStory(got)).toHaveLength(3);
  const deltas = got.filter(
    ({ type, output_index }) => type.endsWith("arguments.delta") && output_index === 1,
  );
  expect(deltas.map(({ delta }) => delta).join("")).toBe(long.arguments);
});

function budgetOf(limit: number) {
  const budget = { used: 0, most: 0 };
  function reserve(bytes: number) {
    if (budget.used + bytes > limit) {
      throw new RequestError({ code: "full", message: "No room." }, 503);
    }
    budget.most = Math.max(budget.most, (budget.used += bytes));
    return () => void (budget.used -= bytes);
  }
  return { budget, context: contextWith({ reserve }) };
}

test("what it claims follows its bytes, and is freed at the end", async () => {
  const { budget, context } = budgetOf(Infinity);
  const stream = toSse(eventsOf(long));
  await overHttp(classicRequest(), stream, { chunkSize: 999, context });
  expect(budget.most).toBeGreaterThan(stream.length);
  expect(budget.used).toBe(0);
});

test("past the budget the response fails with a code that clients retry, and gives no call", async () => {
  const { budget, context } = budgetOf(200_000);
  const got = fromSse(
    await overHttp(classicRequest(), toSse(eventsOf(long)), { chunkSize: 999, context }),
  );
  expect(got.at(-1).response).toMatchObject({
    status: "failed",
    error: { code: "server_error", message: "No room." },
  });
  expect(JSON.stringify(got)).not.toContain("function_call");
  expect(budget.used).toBe(0);
});
