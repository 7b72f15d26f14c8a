import {
  assistantMessage,
  outputFor,
  response,
  streamEvents,
  toSse,
  userMessage,
} from "@callward/fixtures";
import { expect, test, vi } from "vitest";
import { guardedFetch } from "../src/index.js";
import { askToPush, parameters, post, push } from "./support.js";

const BASE = "http://127.0.0.1:1/v1";
/** What Ollama sends when the model has called a tool that was not offered. */
const EMPTY = toSse(streamEvents(response([])));
const CALL = toSse(streamEvents(response([push])));
const user = userMessage("Delete the file old.log.");

function rig(answers: (string | Response)[], mode: "fix" | "report" | "off" = "fix") {
  const bodies: { input: unknown[]; messages: unknown[] }[] = [];
  const onFinding = vi.fn();
  const send = guardedFetch({
    rules: { "ask-again": mode },
    onFinding,
    async fetch(url, init) {
      const answer = answers[bodies.push(await new Request(url, init).json()) - 1];
      return answer instanceof Response
        ? answer
        : new Response(answer, { headers: { "content-type": "text/event-stream" } });
    },
  });
  const ask = async (fields = {}) =>
    (await post(send, BASE, askToPush({ stream: true, input: [user], ...fields }))).text();
  return { send, ask, bodies, onFinding };
}

test("an empty reply is asked for again, with the names of the tools", async () => {
  const { ask, bodies, onFinding } = rig([EMPTY, CALL]);
  expect(await ask()).toBe(CALL);
  expect(bodies[1]?.input).toMatchObject([
    user,
    { role: "user", content: [{ text: expect.stringContaining("exec_command") }] },
  ]);
  expect(onFinding.mock.calls).toMatchObject([[{ rule: "ask-again", action: "fixed" }]]);
});

test("so is one to a Chat Completions client", async () => {
  const chat = (content: string) =>
    `data: ${JSON.stringify({ choices: [{ index: 0, delta: { role: "assistant", content }, finish_reason: "stop" }] })}\n\ndata: [DONE]\n\n`;
  const { send, bodies } = rig([chat(""), chat("Hello.")]);
  const messages = [{ role: "user", content: "Hello?" }];
  const tools = [{ type: "function", function: { name: "bash", parameters } }];
  const body = JSON.stringify({ model: "m", stream: true, messages, tools });
  expect(await (await send(`${BASE}/chat/completions`, { method: "POST", body })).text()).toBe(
    chat("Hello."),
  );
  expect(JSON.stringify(bodies[1]?.messages)).toMatch(/Hello\?.*bash/);
});

test.each([
  ["is empty too", () => EMPTY],
  [
    "is refused",
    () => Response.json({ error: { message: "Unsupported parameter: 'top_p'." } }, { status: 400 }),
  ],
])("the client gets an empty reply if the second attempt %s", async (_, second) => {
  const { ask, bodies } = rig([EMPTY, second()]);
  expect(await ask({ top_p: 0.9 })).toBe(EMPTY);
  expect(bodies).toHaveLength(2);
});

test.each([
  ["a reply with words", {}, toSse(streamEvents(response([assistantMessage("No.")])))],
  ["a reply that a limit cut", {}, toSse(streamEvents(response([], { status: "incomplete" })))],
  ["silence after a tool's output", { input: [user, push, outputFor(push)] }, EMPTY],
  [
    "silence after an output and a reminder",
    { input: [user, push, outputFor(push), userMessage("Be brief.")] },
    EMPTY,
  ],
  ["a request with no tools", { tools: [] }, EMPTY],
  ["a request that allows no call", { tool_choice: "none" }, EMPTY],
  ["a conversation on the server", { conversation: "conv_1" }, EMPTY],
])("%s is left alone", async (_, fields, answer) => {
  const { ask, bodies } = rig([answer]);
  expect(await ask(fields)).toBe(answer);
  expect(bodies).toHaveLength(1);
});

test.each([
  ["report", [[{ rule: "ask-again", action: "reported" }]]],
  ["off", []],
] as const)("in the mode %s nothing is sent again", async (mode, findings) => {
  const { ask, bodies, onFinding } = rig([EMPTY], mode);
  expect(await ask()).toBe(EMPTY);
  expect(bodies).toHaveLength(1);
  expect(onFinding.mock.calls).toMatchObject(findings);
});
