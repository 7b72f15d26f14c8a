import {
  type Fields,
  functionCall,
  type Item,
  outputFor,
  request,
  type RequestBody,
  response,
} from "@callward/fixtures";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compareCachePrefix, createGuard, type Guard, parseJson, printJson } from "../src/index.js";
import { everyTool, namesIn, send } from "./support/request.js";
import {
  callTo,
  conversation,
  declare,
  garbledRequest,
  type Placed,
  placedTools,
} from "./support/request-arbitraries.js";

const RUNS = { seed: 1, numRuns: 100 };
const { profiles } = createGuard();
const functionsOnly = createGuard({ profile: "functions-only" });
const anyGuard = fc
  .constantFrom(...profiles.map(({ name }) => name))
  .map((name) => functionsOnly.withProfile(name));

const isDeclaring = (item: Item): boolean => (item.tools?.length ?? 0) > 0;

test("restoring a lowered call gives the original", () => {
  const restores = (tools: Placed[], text: string, guard: Guard) => {
    const body = request({ tools: declare(tools), input: [] });
    for (const call of tools.flatMap((placed) => callTo(placed, text, "c1"))) {
      const issued = send(guard, { ...body, input: [call] }).request.input.slice(0, 1);
      const [restored] = send(guard, body).reply.respond(response(issued)).output;
      const namespace = call.namespace === "functions" ? undefined : call.namespace;
      expect({ ...restored, id: undefined }).toEqual({ ...call, namespace });
    }
  };
  const lowering = fc.constantFrom(
    "functions-only",
    "llama.cpp",
    "lmstudio",
    "ollama",
    "vllm",
    "xai",
  );
  const guards = lowering.map((profile) => functionsOnly.withProfile(profile));
  fc.assert(fc.property(placedTools, fc.string({ unit: "binary" }), guards, restores), RUNS);
});

test("a lowered request holds only flat functions, with legal and distinct names", () => {
  fc.assert(
    fc.property(conversation, ({ tools, turns }) => {
      const body = request({ tools, input: turns.flat() });
      const { tools: lowered = [], input } = send(functionsOnly, body).request;
      const runnable = everyTool(body).filter(({ type }) =>
        ["function", "custom", "tool_search"].includes(type),
      );
      expect(new Set(namesIn(lowered)).size).toBe(runnable.length);
      for (const tool of lowered) {
        expect(tool).toMatchObject({
          type: "function",
          name: expect.stringMatching(/^[\w-]{1,64}$/),
          parameters: { type: "object", properties: {} },
        });
      }
      expect(JSON.stringify(lowered)).not.toMatch(/defer_loading|\$ref|oneOf/);

      const idsOf = (type: string) =>
        input.filter((item) => item.type === type).map((item) => item.call_id);
      expect(idsOf("function_call_output")).toEqual(idsOf("function_call"));
      for (const item of input) {
        expect(item.type).toMatch(/^(message|reasoning|function_call|function_call_output)$/);
        expect(item).not.toHaveProperty("namespace");
      }
    }),
    RUNS,
  );
});

test("no profile lets through a tool type or keyword that it lists", () => {
  fc.assert(
    fc.property(conversation, anyGuard, ({ tools, turns }, guard) => {
      const sent = send(guard, request({ tools, input: turns.flat() })).request;
      const { dropTools = [], dropKeywords = [] } = guard.profile;
      const topLevel = [...(sent.tools ?? []), ...sent.input.flatMap((item) => item.tools ?? [])];
      expect(topLevel.filter(({ type }) => dropTools.includes(type))).toEqual([]);
      expect(
        dropKeywords.filter((keyword) => JSON.stringify(topLevel).includes(`"${keyword}"`)),
      ).toEqual([]);
    }),
    RUNS,
  );
});

test("rewriting is deterministic, and a second pass changes nothing", () => {
  fc.assert(
    fc.property(conversation, anyGuard, ({ tools, turns }, guard) => {
      const body = request({ tools, input: turns.flat() });
      const once = send(guard, body).request;
      const fresh = createGuard({ profile: guard.profile.name });
      expect(JSON.stringify(send(fresh, structuredClone(body)).request)).toBe(JSON.stringify(once));
      expect(send(guard, once).request).toBe(once);
    }),
    RUNS,
  );
});

test("if a request extends another, its input and its tools still do after rewriting", () => {
  const toolsOf = (body: RequestBody) => body.tools ?? [];
  fc.assert(
    fc.property(conversation, fc.nat(8), anyGuard, ({ tools, turns }, cut, guard) => {
      const earlier = send(guard, request({ tools, input: turns.slice(0, cut).flat() })).request;
      const later = send(guard, request({ tools, input: turns.flat() })).request;
      expect(later.input.slice(0, earlier.input.length)).toEqual(earlier.input);
      expect(toolsOf(later).slice(0, toolsOf(earlier).length)).toEqual(toolsOf(earlier));
    }),
    RUNS,
  );
});

test.each(profiles.map(({ name }) => name))(
  "%s keeps the cache contract of a pair that met it",
  (profile) => {
    const guard = functionsOnly.withProfile(profile);
    const spawn = functionCall(
      "spawn_agent",
      {},
      { namespace: "collaboration", call_id: "call_spawn" },
    );
    const options = { callId: spawn.call_id };
    fc.assert(
      fc.property(conversation, fc.nat(8), ({ tools, turns }, cut) => {
        const shared = [...turns.slice(0, cut).flat(), spawn];
        const own = turns
          .slice(cut)
          .filter((turn) => !turn.some(isDeclaring))
          .flat();
        const relabelled = shared.map((item, at) => ({ ...item, id: `item_${at}` }));
        const parent = request({ tools, input: [...shared, outputFor(spawn)], stream: true });
        const child = request({
          tools,
          input: [...relabelled, outputFor(spawn, "aborted"), ...own],
        });
        expect(compareCachePrefix(parent, child, options).holds).toBe(true);
        expect(
          compareCachePrefix(send(guard, parent).request, send(guard, child).request, options),
        ).toMatchObject({ holds: true });
      }),
      { ...RUNS, numRuns: RUNS.numRuns / 4 },
    );
  },
);

test("on any JSON, no rule throws, mutates or acts in a dry run, and what is sent is JSON", () => {
  const rules = Object.fromEntries(functionsOnly.rules().map(({ id }) => [id, "fix" as const]));
  const everything = { profile: "xai", rules };
  const rehearsal = createGuard({ ...everything, dryRun: true });
  fc.assert(
    fc.property(
      garbledRequest,
      fc.oneof(anyGuard, fc.constant(createGuard(everything))),
      (body, guard) => {
        const sent = send(guard, body);
        const rehearsed = send(rehearsal, body);
        expect(
          [...sent.findings, ...rehearsed.findings].filter(({ action }) => action === "skipped"),
        ).toEqual([]);
        expect(rehearsed.request).toBe(body);
        const printed = printJson(send(guard, parseJson(JSON.stringify(body)) as object).request);
        expect(JSON.parse(printed)).toEqual(JSON.parse(JSON.stringify(sent.request)));
      },
    ),
    { ...RUNS, numRuns: RUNS.numRuns * 3 },
  );
});

test("on any JSON, a second pass changes nothing", () => {
  fc.assert(
    fc.property(garbledRequest, anyGuard, (body, guard) => {
      const once = send(guard, body).request;
      expect(send(guard, once).request).toEqual(once);
    }),
    { ...RUNS, numRuns: RUNS.numRuns * 3 },
  );
});

test("any request with an input meets the contract with itself, and is comparable to any other", () => {
  const withInput = garbledRequest.filter((body) => Array.isArray((body as Fields).input));
  fc.assert(
    fc.property(withInput, withInput, (one, other) => {
      expect(compareCachePrefix(one, structuredClone(one)).holds).toBe(true);
      const result = compareCachePrefix(one, other);
      expect(result.holds || (result.lost >= 0 && result.lost <= 1)).toBe(true);
    }),
    RUNS,
  );
});
