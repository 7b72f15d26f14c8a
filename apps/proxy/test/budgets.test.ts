// Budgets that count values, frames and all requests together.
import { execCommand, functionTool, request, streamEvents, toSse } from "@callward/fixtures";
import { expect, test } from "vitest";
import { eventually, startRig } from "./support/rig.js";

test("dense JSON is refused by its values, and commas in a string are none", async () => {
  const { send, upstream } = await startRig({}, { limits: { values: 1000 } });
  const dense = await send(`{"model":"m","input":[${"{},".repeat(1000)}{}]}`);
  expect([dense.status, dense.json.error.message]).toEqual([
    400,
    expect.stringContaining("limits.values"),
  ]);
  expect(upstream.requests).toEqual([]);
  expect((await send(request({ input: "{},".repeat(5000) }))).status).toBe(200);
});

test("the values in all calls' arguments count together, but not the text in them", async () => {
  const { send } = await startRig({}, { limits: { values: 1000 } });
  const historyOf = (list) =>
    request({
      input: Array.from({ length: 4 }, (_, at) => [
        {
          type: "function_call",
          call_id: `c${at}`,
          name: "f",
          arguments: JSON.stringify({ list }),
        },
        { type: "function_call_output", call_id: `c${at}`, output: "{},".repeat(1000) },
      ]).flat(),
    });
  expect((await send(historyOf(Array(300).fill(1)))).text).toContain("limits.values");
  expect((await send(historyOf("{},".repeat(1000)))).status).toBe(200);
});

test.each([
  [1, "response.failed"],
  [0, "response.completed"],
])(
  "blank frames count towards limits.frames only behind a held call (%i)",
  async (behind, type) => {
    const events = streamEvents([execCommand("ls")]);
    const at = behind * (events.findIndex((event) => event.item) + 1);
    const chunks = [toSse(events.slice(0, at)), "\n".repeat(500), toSse(events.slice(at))];
    const { send } = await startRig({ script: [{ chunks }] }, { limits: { frames: 100 } });
    const { text } = await send(request({ stream: true }));
    expect([text.includes(`"${type}"`), text.includes("limits.frames")]).toEqual([
      true,
      behind === 1,
    ]);
  },
);

test("past limits.memory a request gets 503, until the others have been answered", async () => {
  let answer: (items: []) => void;
  const script = [() => new Promise((resolve) => (answer = resolve))];
  const { send, connect } = await startRig({ script }, { limits: { memory: "100KiB" } });
  const large = request({ input: "x".repeat(200_000) });
  const first = send(large);
  await eventually(() => expect(answer).toBeDefined());

  const refused = await send(large);
  expect([refused.status, refused.headers["retry-after"], refused.json.error.code]).toEqual([
    503,
    "1",
    "callward_memory_limit",
  ]);
  expect(await (await connect()).turn(large)).toMatchObject([{ type: "error", status: 503 }]);
  answer([]);
  expect([(await first).status, (await send(large)).status]).toEqual([200, 200]);
});

test("a WebSocket takes only so many requests that await an answer", async () => {
  const { connect } = await startRig({ script: () => new Promise(() => {}) });
  const { create, events } = await connect();
  for (let sent = 0; sent < 129; sent++) create(request());
  await eventually(() =>
    expect(events()).toMatchObject([{ status: 503, error: { code: "callward_queue_limit" } }]),
  );
});

test("references are copied within one budget for all tools", async () => {
  const $defs = { big: { type: "string", enum: Array.from({ length: 3000 }, () => "") } };
  const properties = Object.fromEntries(
    Array.from({ length: 50 }, (_, at) => [`p${at}`, { $ref: "#/$defs/big" }]),
  );
  const tools = Array.from({ length: 40 }, (_, at) =>
    functionTool(`t${at}`, { parameters: { type: "object", properties, $defs } }),
  );
  const { send, upstream } = await startRig({}, { profile: "functions-only" });
  await send(request({ tools }));
  const [{ raw, body }] = upstream.turns;
  expect(raw.length).toBeLessThan(2_200_000);
  expect([body.tools[0].parameters.properties.p0, body.tools[39].parameters.properties.p0]).toEqual(
    [$defs.big, { type: "string" }],
  );
});

test("a record that is damaged at any depth counts as absent", async () => {
  const values = new Map<string, string>();
  const store = {
    get: async (key) => values.get(key),
    set: async (key, value) => void values.set(key, value),
  };
  const { send } = await startRig({}, { store });
  const body = request({ store: true, prompt_cache_key: "k", tools: [functionTool("f")] });
  const turn = (fields = {}) => send({ ...body, ...fields }, { headers: { "thread-id": "t" } });
  const { id } = (await turn({ stream: false })).json;
  const saved = [...values];
  const count = Math.max(...saved.map(([, text]) => text.split(/[,[{]/).length));
  for (let at = 0; at < count; at++) {
    for (const [key, text] of saved) {
      let seen = 0;
      values.set(
        key,
        JSON.stringify(JSON.parse(text), (name, value) => (name && seen++ === at ? [{}] : value)),
      );
    }
    const chained = await turn({ stream: false, previous_response_id: id });
    expect([chained.json.status, (await turn({ stream: false })).json.status]).toEqual([
      "completed",
      "completed",
    ]);
  }
});

test("large turns that fill the budget leave room for a small one", async () => {
  let release: (items: []) => void;
  const held = new Promise((resolve) => (release = resolve));
  const script = ({ input }) => (JSON.stringify(input).length > 1000 ? held : []);
  const { send } = await startRig({ script }, { limits: { memory: "10MiB" } });
  const large = Array.from({ length: 16 }, () => send(request({ input: "x".repeat(200_000) })));
  expect((await Promise.race(large)).status).toBe(503);
  expect((await send(request())).status).toBe(200);
  release([]);
  await Promise.all(large);
});
