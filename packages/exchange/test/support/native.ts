// A turn in Chat Completions or Messages, and what a strict client makes of its answer.
import {
  fromSse,
  functionCall,
  functionTool,
  nativeBody,
  nativeEvents,
  nativeFrames,
  nativeRequest,
  userMessage,
} from "@callward/fixtures";
import { expect } from "vitest";
import { guardHttp } from "../../src/index.js";
import { bytesOf, contextWith } from "./transports.js";

export const APIS = ["chat", "messages"] as const;
export const START = [userMessage("Go.")];

const takes = (properties) => ({
  parameters: { type: "object", properties, required: Object.keys(properties).slice(0, 1) },
});
const TOOLS = [
  functionTool(
    "bash",
    takes({ command: { type: "string", pattern: "." }, timeout: { type: "number" } }),
  ),
  functionTool("read", takes({ path: { type: "string" } })),
];

let serial = 0;
export const call = (name: string, args: object | string) => ({
  ...functionCall(name, args),
  call_id: `call_${++serial}`,
});
export const bash = (command: string) => call("bash", { command });

export const requestOf = (api, input: object[] = START, fields = {}) => ({
  ...nativeRequest(api, {
    model: "m",
    instructions: "Be brief.",
    tools: TOOLS,
    input,
    stream: true,
  }),
  ...fields,
});

/** The frames of a healthy answer, or its body as the only one. */
export const answerOf = (api, items: object[], { isJson = false, ...options } = {}) =>
  isJson
    ? [JSON.stringify(nativeBody(api, items, options))]
    : nativeFrames(api, nativeEvents(api, items, options));

/**
 * @param answer The backend's frames, or a function from the request that it got to those or to a refusal.
 * @returns `steps` has what the client got for each frame.
 */
export async function play(api, request: object | string, answer, context = contextWith()) {
  const sent = [];
  const findings = [];
  const records = [];
  const body = bytesOf(request);
  const result = await guardHttp(
    {
      route: { kind: "create", api },
      body,
      async send(edited) {
        sent.push(edited ?? body.toString());
        const given = typeof answer === "function" ? answer(JSON.parse(sent.at(-1))) : answer;
        return Array.isArray(given) ? { status: 200, frames: given } : given;
      },
      readRefusal: async ({ message, details }) => JSON.stringify({ error: { message, details } }),
    },
    { ...context, onFinding: (each) => findings.push(each), onTurn: (each) => records.push(each) },
  );
  const { filter, answer: last } = result;
  const steps = [];
  for (const frame of last.frames ?? []) steps.push(await filter.push(bytesOf(frame)));
  if (filter) steps.push(await filter.end(undefined, { isClean: true }));
  const text = Buffer.concat(steps).toString();
  return {
    status: result.status ?? last.status,
    text,
    steps: steps.map((step) => Buffer.from(step).toString()),
    sent,
    last: JSON.parse(sent.at(-1)),
    rules: findings.map(({ rule }) => rule),
    findings,
    record: records[0],
    get story() {
      return storyOf(api, text);
    },
  };
}

function chatStory(parts, story) {
  for (const { choices: [choice] = [], error } of parts) {
    const { content, tool_calls = [] } = choice?.delta ?? choice?.message ?? {};
    story.error ??= error;
    story.text += content ?? "";
    for (const [
      at,
      {
        index = at,
        id,
        function: { name, arguments: text },
      },
    ] of tool_calls.entries()) {
      expect(story.stop, "a call after the reason to stop").toBeUndefined();
      if (!story.calls[index]) {
        expect([index, id, name]).toEqual([
          story.calls.length,
          expect.stringMatching(/./),
          expect.stringMatching(/./),
        ]);
      }
      (story.calls[index] ??= { id, name, text: "" }).text += text ?? "";
    }
    story.stop ??= choice?.finish_reason ?? undefined;
  }
  // Clients run a call as soon as its arguments can be parsed.
  for (const each of story.calls) each.isRun = /\}\s*$/.test(each.text);
}

function messagesStory(parts, story) {
  const blocks = parts[0]?.type === "message" ? parts[0].content : [];
  for (const { type, index, content_block, delta, error, stop_reason } of parts) {
    story.error ??= error;
    story.stop ??= stop_reason ?? delta?.stop_reason;
    if (type === "content_block_start") {
      expect(blocks.push({ ...content_block, isOpen: true }) - 1).toBe(index);
    }
    if (type === "content_block_stop" || type === "content_block_delta") {
      expect(blocks[index].isOpen).toBe(true);
    }
    if (type === "content_block_stop") blocks[index].isOpen = false;
    if (delta?.text) blocks[index].text += delta.text;
    if (delta?.partial_json) blocks[index].json = (blocks[index].json ?? "") + delta.partial_json;
  }
  story.text = blocks.map(({ text = "" }) => text).join("");
  story.open = blocks.filter(({ isOpen }) => isOpen).length;
  story.calls = blocks
    .filter(({ type }) => type === "tool_use")
    .map(({ id, name, json, input, isOpen }) => ({
      id,
      name,
      text: json ?? JSON.stringify(input),
      isRun: !isOpen,
    }));
}

/** Throws for a gap in the indexes, and for a call with no id or name. */
function storyOf(api, text: string) {
  const story = { text: "", calls: [], stop: undefined, error: undefined, open: 0 };
  const parts = text.startsWith("{")
    ? [JSON.parse(text)]
    : fromSse(text.replace("data: [DONE]\n\n", ""));
  (api === "chat" ? chatStory : messagesStory)(parts, story);
  return story;
}

export const told = (...calls) =>
  calls.map(({ call_id: id, name, arguments: text }) => ({ id, name, text, isRun: true }));
