import { expect, test } from "vitest";
import { guardedFetch } from "../src/index.js";
import { post } from "./support.js";

/** The number of attempts in each of three turns, on a backend that refuses `temperature`. */
async function attemptsUnder(options: object) {
  const counts: number[] = [];
  const error = { message: "Unsupported parameter: 'temperature'.", param: "temperature" };
  const send = guardedFetch({
    ...options,
    onTurn: ({ attempts }) => counts.push(attempts.length),
    fetch: async (_, init) =>
      (init!.body as string).includes("temperature")
        ? Response.json({ error }, { status: 400 })
        : Response.json({ id: "resp_1", status: "completed", output: [] }),
  });
  for (const _ of [1, 2, 3]) {
    await (
      await post(send, "http://127.0.0.1/v1", { model: "m", input: "Hi.", temperature: 0.2 })
    ).text();
  }
  return counts;
}

test("with no options, a refused field is mended once and remembered", async () => {
  expect(await attemptsUnder({})).toEqual([2, 1, 1]);
});

test("so it is under a profile for some models that lists `learn`", async () => {
  expect(
    await attemptsUnder({ profiles: [{ name: "p", models: ["m"], rules: ["learn"] }] }),
  ).toEqual([2, 1, 1]);
});

test("`learn: off` turns that off, and naming the plain profile does not", async () => {
  expect(await attemptsUnder({ rules: { learn: "off" } })).toEqual([1, 1, 1]);
  expect(await attemptsUnder({ profile: "openai" })).toEqual([2, 1, 1]);
});

test("the host picks the profile", async () => {
  let sent = "";
  const send = guardedFetch({
    fetch: async (_, init) => Response.json({ output: [(sent = init!.body as string)] }),
  });
  await post(send, "https://api.x.ai/v1", { model: "m", input: "Hi.", safety_identifier: "s" });
  expect(JSON.parse(sent)).toEqual({ model: "m", input: "Hi." });
});
