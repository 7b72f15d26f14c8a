import {
  assistantMessage,
  fromSse,
  request,
  response,
  streamEvents,
  toSse,
} from "@callward/fixtures";
import { expect, onTestFinished, test, vi } from "vitest";
import { guardedFetch } from "../src/index.js";
import { post } from "./support.js";

const error = { code: "server_error", message: "Unsupported parameter: 'top_p'." };
const failed = response([], { status: "failed", error });
const answer = response([assistantMessage("Hello.")]);
const [created] = streamEvents(failed);
const frame = (data: object) => `data: ${JSON.stringify(data)}\n\n`;

function rig(failure: () => BodyInit, success = toSse(streamEvents(answer)), options = {}) {
  const inner = vi.fn(
    async (_, { body }) => new Response(body.includes("top_p") ? failure() : success),
  );
  const send = guardedFetch({ ...options, fetch: inner });
  const ask = async () =>
    (await post(send, "http://127.0.0.1:1/v1", request({ stream: true, top_p: 0.9 }))).text();
  return { inner, ask };
}

test.each([
  ["a failed response", toSse(streamEvents(failed))],
  ["an error event", toSse([created, { type: "error", ...error }])],
  ["a frame with no type", `: wait\n\n${frame({ error })}`],
  ["a JSON response", JSON.stringify(failed)],
  ["a JSON error", `\n${JSON.stringify({ error })}`],
])("%s under status 200 is mended, and teaches a lesson", async (_, failure) => {
  const { inner, ask } = rig(() => failure);
  expect(await ask()).toBe(toSse(streamEvents(answer)));
  await ask();
  expect(inner).toHaveBeenCalledTimes(3);
});

test("so is an error after a chat stream's first, empty chunk", async () => {
  const chunk = (delta: object, finish_reason?: string) =>
    frame({ choices: [{ delta, finish_reason }] });
  const { ask } = rig(
    () => chunk({ role: "assistant", content: "" }) + frame({ error }),
    chunk({ content: "Hello." }, "stop"),
    { profile: "chat-completions" },
  );
  expect(await ask()).toContain("Hello.");
});

test("a failure after output has begun passes", async () => {
  const failure = toSse([...streamEvents(answer).slice(0, 4), { type: "error", ...error }]);
  const { inner, ask } = rig(() => failure);
  expect(await ask()).toContain(error.message);
  expect(inner).toHaveBeenCalledTimes(1);
});

test("a failure that is slow to come passes once, and the client's retry is mended", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  async function* slowly() {
    yield Buffer.from(toSse([created]));
    await new Promise(setImmediate);
    await vi.advanceTimersByTimeAsync(2000);
    yield Buffer.from(toSse(streamEvents(failed).slice(1)));
  }
  const { ask } = rig(() => ReadableStream.from(slowly()));
  expect(await ask()).toContain(error.message);
  expect(await ask()).toContain("Hello.");
});

test.each([
  ["skips the trigger", answer, 2],
  ["compacts", response([{ type: "compaction", encrypted_content: "own" }]), 1],
])("an unknown backend that %s gives the client one compaction", async (_, first, attempts) => {
  const inner = vi.fn(
    async (_url, { body }) =>
      new Response(toSse(streamEvents(body.includes("compaction_trigger") ? first : answer))),
  );
  const body = request({ stream: true, input: [{ type: "compaction_trigger" }] });
  const text = await (
    await post(guardedFetch({ fetch: inner }), "http://127.0.0.1:1/v1", body)
  ).text();
  expect(fromSse(text).at(-1).response.output).toMatchObject([{ type: "compaction" }]);
  expect(inner).toHaveBeenCalledTimes(attempts);
});
