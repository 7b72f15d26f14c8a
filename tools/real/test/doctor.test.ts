import { doctor } from "callward/test/support/doctor.js";
import { expect, test } from "vitest";
import { startLlamaServer } from "../src/llama-server.js";
import type { Script } from "../src/model/script.js";
import { startOllama } from "../src/ollama.js";
import { MODEL } from "../src/server.js";

const CHAT: Script = [{ when: "Answer with the word OK", say: "OK" }];
const script: Script = [
  ...CHAT,
  { when: "Call the tool", say: "At once.", call: { name: "look_up", args: { query: "otter" } } },
];

const WORKS = "ok: works";
const DROPPED = "fail: dropped silently";
const NO_VISION = "warn: a note instead: no vision";
const both = (cell: unknown): unknown[] => [cell, cell];

const SOUND = {
  reach: both("ok: answers"),
  api: both("ok: Responses"),
  "function-tools": both(WORKS),
  "user-messages": both(WORKS),
  "request-fields": both(WORKS),
  call: both("ok: the model made one"),
  context: both("ok: 65,536 tokens"),
};

test("doctor's table for llama-server", async () => {
  const server = await startLlamaServer({ script });
  const run = await doctor(["--upstream", server.url]);

  expect(run.table).toEqual({
    ...SOUND,
    "custom-tools": [DROPPED, WORKS],
    namespaces: [DROPPED, WORKS],
    "tool-search": [DROPPED, WORKS],
    "additional-tools": ["fail: refused (400)", WORKS],
    "developer-messages": ["fail: a second: refused (400)", WORKS],
    images: ["warn: refused (500)", NO_VISION],
    "output-images": ["warn: refused (400)", NO_VISION],
    streaming: ["warn: bad indexes; Codex copes", WORKS],
    cache: both(expect.stringMatching(/^ok: 9\d%/)),
  });
  expect(run).toMatchObject({ code: 0, profile: "llama.cpp", model: MODEL });
});

test("doctor's table for Ollama shows the developer message that it drops", async () => {
  const server = await startOllama({ script });
  const run = await doctor(["--upstream", server.url, "-m", MODEL]);

  expect(run.table).toEqual({
    ...SOUND,
    "custom-tools": ["fail: once called: refused (400)", WORKS],
    namespaces: [DROPPED, WORKS],
    "tool-search": ["fail: once called: refused (400)", WORKS],
    "additional-tools": ["fail: refused (400)", WORKS],
    "developer-messages": [DROPPED, WORKS],
    images: ["warn: dropped silently", NO_VISION],
    "output-images": ["warn: dropped silently", NO_VISION],
    streaming: ["fail: items are left unfinished", WORKS],
    cache: both("warn: none reported"),
  });
  expect(run).toMatchObject({ code: 0, profile: "ollama" });
});

test("doctor finds that Ollama's default context cuts Codex's prompt", async () => {
  const server = await startOllama({ script, context: "default" });
  const run = await doctor(["--upstream", server.url]);

  expect(run.table.context).toEqual(["fail: cut to 4,096 silently", "fail: 4,096 tokens: too few"]);
  expect(run).toMatchObject({
    code: 1,
    advice: [expect.stringContaining("OLLAMA_CONTEXT_LENGTH")],
  });
});

test("doctor finds a small context and a model that makes no call on llama-server", async () => {
  const mute = [...CHAT, { when: "Call the tool", say: "I would rather not." }];
  const server = await startLlamaServer({ script: mute, context: 4096 });
  const run = await doctor(["--upstream", server.url]);

  expect(run.code).toBe(1);
  expect(run.table).toMatchObject({
    context: both("fail: 4,096 tokens: too few"),
    call: both("fail: the model made none"),
  });
});

test("doctor names an unknown model and a missing /v1 on Ollama", async () => {
  const { url } = await startOllama({ script });
  const unknown = await doctor(["--upstream", url, "-m", "gone"]);
  const bare = await doctor(["--upstream", new URL(url).origin, "-m", MODEL]);

  expect(unknown.error?.message).toContain(`know the model "gone". It has ${MODEL}:latest.`);
  expect(bare.error?.message).toBe(`The base URL lacks /v1: use ${url}`);
});
