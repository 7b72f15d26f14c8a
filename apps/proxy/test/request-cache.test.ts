import { createGuard, fingerprintOf, parseJson } from "@callward/core";
import {
  assistantMessage,
  classicRequest,
  execCommand,
  outputFor,
  userMessage,
} from "@callward/fixtures";
import fc from "fast-check";
import { expect, test } from "vitest";
import { resolveConfig } from "../src/config/resolve.js";
import { RequestCache } from "../src/request-cache/request-cache.js";
import { startRig } from "./support/rig.js";

const LONG = "naïve → ok\n".repeat(1500);
const bytesOf = (request) => Buffer.from(JSON.stringify(request));
const check = <T>(property: fc.IProperty<T>) => fc.assert(property, { seed: 18, numRuns: 150 });

/** A cache that has seen the thread `a` before. */
function warmCache(limits = {}) {
  const own = new RequestCache(resolveConfig({ limits }).config.limits, Infinity);
  const cache = {
    codecFor: (body) => own.codecFor(body, ["a"]),
    parse: (body, thread) => own.codecFor(body, thread).parse(),
    close: () => own.close(),
  };
  cache.parse(bytesOf({ instructions: LONG }), ["a"]);
  return cache;
}

test("a thread's next request reuses what is the same, and no other thread's does", () => {
  const cache = warmCache();
  const first = classicRequest([userMessage(LONG)]);
  const second = { ...first, input: [...first.input, userMessage("More.")] };
  const before = cache.parse(bytesOf(first), ["a"]);
  const after = cache.parse(bytesOf(second), ["a"]);
  expect(after).toEqual(second);
  expect(after.input[0]).toBe(before.input[0]);
  expect(after.tools).toBe(before.tools);
  expect(cache.parse(bytesOf(second), ["b"])).toBeUndefined();
  expect(cache.parse(bytesOf(second), ["b"]).tools).not.toBe(before.tools);
});

test.each([0, "20KB"])("a request that does not fit in %s is not kept", (requestCache) => {
  expect(warmCache({ requestCache }).parse(bytesOf({ input: LONG }), ["a"])).toBeUndefined();
});

test("a request of more parts than fit is parsed as a whole", () => {
  const body = bytesOf({ input: Array.from({ length: 6000 }, () => ({})) });
  expect(warmCache({ requestCache: "1MB" }).parse(body, ["a"])).toBeUndefined();
  expect(warmCache({ requestCache: "10MB" }).parse(body, ["a"]).input).toHaveLength(6000);
});

test("a closed cache keeps nothing", () => {
  const cache = warmCache();
  cache.close();
  for (let turn = 0; turn < 2; turn++) {
    expect(cache.parse(bytesOf({ input: LONG }), ["a"])).toBeUndefined();
  }
});

test("a kept part counts towards limits.values", () => {
  const cache = warmCache({ values: 10_000 });
  const empties = Array.from({ length: 3000 }, () => ({}));
  const input = [{ content: LONG, empties }];
  expect(cache.parse(bytesOf({ input }), ["a"])).toEqual({ input });
  expect(cache.parse(bytesOf({ tools: empties, input }), ["a"])).toBeUndefined();
});

test("whatever a body is changed to, it gives what JSON.parse gives, or nothing", () => {
  const name = fc.constantFrom("input", "tools", "__proto__", "1", "in\\u0070ut");
  const member = fc.tuple(
    name,
    fc.oneof(
      fc.json(),
      fc.array(fc.json()).map((all) => `[${all.join()}]`),
    ),
  );
  const edit = fc.record({
    at: fc.nat(),
    cut: fc.nat(2),
    put: fc.constantFrom(...'{}[]",:\\ 1'.split(""), "", "\uFEFF", "é", [0xe2, 0x82], [0xff]),
  });
  const seen = { parsed: 0, refused: 0 };
  check(
    fc.property(fc.array(member, { minLength: 1 }), fc.array(edit), (members, edits) => {
      const cache = warmCache();
      const head = Buffer.from(`{"instructions":${JSON.stringify(LONG)},`);
      const rest = Buffer.from(` ${members.map(([key, text]) => `"${key}" :${text}`).join(", ")}}`);
      const edited = edits.map(({ at, cut, put }) => {
        const place = at % (rest.length + 1);
        return [rest.subarray(0, place), Buffer.from(put), rest.subarray(place + cut)];
      });
      for (const parts of [[rest], ...edited]) {
        const body = Buffer.concat([head, ...parts]);
        const expected = parseJson(new TextDecoder().decode(body));
        const got = cache.parse(body, ["a"]);
        expect(JSON.stringify(got)).toBe(JSON.stringify(expected));
        seen[got ? "parsed" : "refused"]++;
        // After a refusal the thread is new again.
        if (!got) cache.parse(Buffer.concat([head, rest]), ["a"]);
      }
    }),
  );
  expect(Math.min(seen.parsed, seen.refused)).toBeGreaterThan(100);
});

test("the guard does to a request from kept parts what it does to a new one", () => {
  const step = fc.oneof(
    fc.constantFrom("ls", "<tool_call>", "pwd").map((cmd) => {
      const call = execCommand(cmd);
      return [call, outputFor(call, cmd)];
    }),
    fc.string().map((text) => [userMessage(text), assistantMessage(text)]),
    fc.constant([{ role: "developer", content: "Count.", size: "BIG" }]),
  );
  const turn = fc.record({ step, back: fc.nat(1) });
  const guards = ["openai", "functions-only", "llama.cpp", "chat-completions"].map((profile) =>
    createGuard({ profile }),
  );
  check(
    fc.property(fc.array(turn, { maxLength: 4 }), fc.constantFrom(...guards), (turns, guard) => {
      const cache = warmCache();
      const outcome = (sent, print) => {
        const { outgoing, findings } = guard.open(sent);
        return [outgoing.json && print(outgoing), fingerprintOf(sent), findings];
      };
      let history = [userMessage(LONG)];
      for (const { step: items, back } of turns) {
        history = [...history.slice(0, Math.max(1, history.length - back)), ...items];
        const text = JSON.stringify(classicRequest(history)).replaceAll(
          '"BIG"',
          "9007199254740993",
        );
        const codec = cache.codecFor(Buffer.from(text));
        expect(
          outcome(codec.parse(), (outgoing) => Buffer.concat(codec.print(outgoing)).toString()),
        ).toEqual(outcome(parseJson(text), ({ body }) => body));
      }
    }),
  );
}, 60_000);

test.each([
  { limit: "depth", part: JSON.parse(`${"[".repeat(19)}${"]".repeat(19)}`) },
  { limit: "values", part: { list: Array(600).fill(0) } },
  { limit: "values", part: { arguments: JSON.stringify(Array(600).fill(0)) } },
])("limits.$limit holds for a request that grows past it", async ({ limit, part }) => {
  const rig = await startRig(undefined, { limits: { depth: 20, values: 1000 } });
  const opening = { model: "m", input: [{ ...userMessage(LONG), more: Array(600).fill(0) }] };
  for (let turn = 0; turn < 3; turn++) expect((await rig.send(opening)).status).toBe(200);
  const answer = await rig.send({ ...opening, input: [...opening.input, part] });
  expect(answer.text).toContain(`callward_${limit}_limit`);
});

const imageOf = (middle: string) =>
  `data:image/png;base64,${"A".repeat(20_000)}${middle}${"B".repeat(20_000)}`;
const showing = (image_url: string) => {
  const call = execCommand("screenshot");
  return [call, outputFor(call, [{ type: "input_image", image_url }])];
};

test("an image is not parsed, and its stand-in is the same in each request", () => {
  const body = bytesOf({ input: showing(imageOf("x")) });
  const { bytes } = warmCache().codecFor(body);
  expect(bytes.length).toBeLessThan(1000);
  expect(warmCache().codecFor(body).bytes).toEqual(bytes);
});

test.each([0, 1, 16_000, 32_700, 32_768, 70_000])(
  "the shortest images are found behind %i bytes of text",
  (length) => {
    const image = `data:image/png;base64,${"A".repeat(32 * 1024)}`;
    const input = [userMessage("x".repeat(length)), ...showing(image), ...showing(image)];
    expect(warmCache().codecFor(bytesOf({ input })).bytes.length).toBeLessThan(length + 2000);
  },
);

test.each([
  ["images that differ only in the middle", [imageOf("x"), imageOf("y"), imageOf("x")], []],
  [
    "a text that quotes a data URL",
    [imageOf("x")],
    [userMessage(`{"image_url":"${imageOf("z")}"}`)],
  ],
  [
    "a text that looks like a stand-in",
    [imageOf("x")],
    [userMessage(`CALLWARD0ATTACHMENT0${"0".repeat(32)}`)],
  ],
])("an edited request keeps %s", async (_, images, more) => {
  const rig = await startRig({}, { profile: "functions-only" });
  const body = classicRequest([userMessage(LONG), ...images.flatMap(showing), ...more]);
  const { request: expected } = createGuard({ profile: "functions-only" }).open(body);
  for (let turn = 0; turn < 3; turn++) {
    await rig.send(body);
    expect(rig.upstream.turns.at(-1).input).toEqual(expected.input);
  }
});
