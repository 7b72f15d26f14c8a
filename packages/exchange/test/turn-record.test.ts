import {
  assistantMessage,
  classicRequest,
  execCommand,
  replayOf,
  response,
  streamEvents,
  toSse,
  usage,
} from "@callward/fixtures";
import { describe, expect, test, vi } from "vitest";
import { LimitError } from "../src/index.js";
import { openSocket, recording, refusal, runTurn, TRANSPORTS } from "./support/backend.js";
import { bytesOf, contextWith, openHttp, overHttp } from "./support/transports.js";

const request = classicRequest([], { model: "gpt-5.5", prompt_cache_key: "thread-key" });
const push = execCommand("git push");
const replayed = response([push, replayOf(push)]);
const ending = (status: string) => response([assistantMessage("Done.")], { status });
const cut = { response: ending("completed"), isCut: true };
const outcomes = (records) => records.map(({ outcome, status, code }) => [outcome, status, code]);

describe.each(TRANSPORTS)("on %s", (transport) => {
  test.each([
    ["completed", 200, undefined, { response: ending("completed") }],
    ["incomplete", 200, "max_output_tokens", { response: ending("incomplete") }],
    ["failed", 200, "server_error", { response: ending("failed") }],
    ["refused", 400, "bad_model", refusal("No such model.", 400, "bad_model")],
    ["refused", 422, undefined, refusal("No such model.", 422, "a code that quotes the request")],
    ["refused", 300, undefined, refusal("Elsewhere.", 300)],
    ["refused", 503, undefined, refusal("Busy.", 503)],
    ["cut", 200, undefined, cut],
  ])("one record says %s, %s, %s", async (outcome, status, code, step) => {
    const { records, context } = recording();
    await runTurn(transport, request, [step], context);
    expect(outcomes(records)).toEqual([[outcome, status, code]]);
    expect(records[0].attempts).toHaveLength(1);
  });

  test.each([
    ["cancelled", cut],
    ["completed", { response: ending("completed") }],
  ])("one record says %s once the client has left", async (outcome, step) => {
    const { records, context } = recording({ signal: { aborted: true } });
    await runTurn(transport, request, [step], context);
    expect(outcomes(records)).toEqual([[outcome, 200, undefined]]);
  });

  test("one record says which limit failed the turn", async () => {
    const { records, context } = recording({ limits: { depth: 2 } });
    const got = await runTurn(transport, request, [], context).then(
      (turn) => turn.got,
      (error: LimitError) => error.toJSON(),
    );
    expect(got.error.code).toBe("callward_depth_limit");
    expect(outcomes(records)).toEqual([["failed", undefined, "callward_depth_limit"]]);
    expect(records[0]).toMatchObject({ attempts: [] });
    expect(records[0].addedMs).toBeUndefined();
  });

  test("the record has tokens, findings and times, and nothing of the traffic", async () => {
    let clock = 1000;
    const now = vi.spyOn(performance, "now").mockImplementation(() => ++clock);
    const onStart = vi.fn();
    const { records, context } = recording({ upstream: "backend.test", onStart });
    const counted = { ...replayed, usage: usage({ input: 90, cached: 60, output: 7 }) };
    await runTurn(transport, request, [{ response: counted }], context).finally(() =>
      now.mockRestore(),
    );

    const tokens = { inputTokens: 90, cachedTokens: 60, isCacheBreak: false };
    const elapsed = expect.toSatisfy((ms) => ms > 0 && ms <= clock - 1000);
    expect(records).toEqual([
      {
        id: expect.stringMatching(/^[\da-f-]{36}$/),
        lessons: [],
        time: expect.any(Number),
        transport: transport === "WebSocket" ? "websocket" : "http",
        route: "create",
        api: "responses",
        upstream: "backend.test",
        model: "gpt-5.5",
        thread: expect.stringMatching(/^[\da-f]{8}$/),
        attempts: [{ status: 200, durationMs: elapsed }],
        outcome: "completed",
        status: 200,
        addedMs: elapsed,
        durationMs: elapsed,
        usage: { ...tokens, outputTokens: 7 },
        findings: [expect.objectContaining({ rule: "dedupe", action: "fixed" })],
      },
    ]);
    expect(onStart).toHaveBeenCalledOnce();
    expect(records[0]).toMatchObject(onStart.mock.calls[0][0]);
    expect(JSON.stringify(records)).not.toMatch(/git push|call_|resp_|thread-key|tester/);
  });

  test.each([
    [
      "throw",
      () => {
        throw new Error("faulty listener");
      },
    ],
    ["reject", () => Promise.reject(new Error("faulty listener"))],
  ])("callbacks that %s do not break the turn", async (_, fail) => {
    // Not `vi.fn`, which handles a rejection itself. An unhandled one fails the run.
    const called = new Set();
    const names = ["onStoreError", "onFinding", "onTurn", "onStart"];
    const callbacks = names.map((name) => [name, () => called.add(name) && fail()]);
    const down = () => Promise.reject(new Error("down"));
    const context = contextWith({
      store: { get: down, set: down },
      ...Object.fromEntries(callbacks),
    });
    const { got } = await runTurn(transport, request, [{ response: replayed }], context);
    expect(got).toMatchObject({ status: "completed", output: [push] });
    expect(called).toEqual(new Set(names));
  });
});

describe("on HTTP", () => {
  const throws = Object.assign(new Error("connect failed"), { code: "ECONNREFUSED" });

  test.each([
    [false, "unreachable", "ECONNREFUSED"],
    [true, "cancelled", undefined],
  ])("a send that throws, with aborted %s, is %s", async (aborted, outcome, code) => {
    const { records, context } = recording({ signal: { aborted } });
    await expect(runTurn("JSON", request, [{ throws }], context)).rejects.toBe(throws);
    expect(outcomes(records)).toEqual([[outcome, undefined, code]]);
    expect(records[0].attempts).toHaveLength(1);
  });

  test.each([
    [{ kind: "input" }, "completed", ending("completed")],
    [{ kind: "read", responseId: "resp_1" }, "completed", ending("in_progress")],
    [{ kind: "read", responseId: "resp_1" }, "cancelled", ending("cancelled")],
    [{ kind: "read", responseId: "resp_1" }, "failed", { error: { message: "Gone." } }],
  ] as const)("%o is %s, and counts no tokens", async (route, outcome, body) => {
    const { records, context } = recording();
    await runTurn("JSON", request, [{ status: 200, body }], context, route);
    expect(records).toMatchObject([{ route: route.kind, outcome, usage: undefined }]);
  });

  test.each([
    [{ input_tokens: 0 }, { inputTokens: 0, cachedTokens: 0, outputTokens: 0 }],
    [
      { input_tokens: 5, output_tokens: -1 },
      { inputTokens: 5, outputTokens: 0 },
    ],
    [{ input_tokens: "5" }, undefined],
    [{ input_tokens: 1.5 }, undefined],
    [null, undefined],
  ])("the usage %j counts as %j", async (given, want) => {
    const { records, context } = recording();
    await runTurn("JSON", request, [{ response: response([], { usage: given }) }], context);
    expect(records).toMatchObject([{ usage: want }]);
  });

  test("a model's name is cut short", async () => {
    const { records, context } = recording();
    await runTurn("JSON", { model: "m".repeat(500) }, [{ response: replayed }], context);
    expect(records[0].model).toHaveLength(128);
  });

  test.each([
    ["held", JSON.stringify(replayed)],
    ["held", toSse(streamEvents(replayed))],
    ["event", toSse(streamEvents(replayed))],
  ])("a reply past limits.%s is failed (%#)", async (limit, body) => {
    const { records, context } = recording({ limits: { [limit]: 100 } });
    const { filter } = await openHttp(request, context);
    try {
      await filter.push(bytesOf(body));
      await filter.end();
    } catch (error) {
      await expect(filter.end(error as LimitError)).rejects.toBeInstanceOf(LimitError);
    }
    expect(outcomes(records)).toEqual([["failed", 200, `callward_${limit}_limit`]]);
  });

  test("an empty body is cut", async () => {
    const { records, context } = recording();
    expect(await overHttp(request, "", { context })).toBe("");
    expect(outcomes(records)).toEqual([["cut", 200, undefined]]);
  });
});

describe("an error event in a stream", () => {
  const events = streamEvents(ending("failed"));
  const errors = [{ code: "overloaded" }, { error: { code: "overloaded" } }];

  test.each(errors)("%j and the response.failed after it make one record", async (error) => {
    const sent = events.toSpliced(-1, 0, { type: "error", ...error });
    const { records, context } = recording();
    await overHttp(request, toSse(sent), { context, chunkSize: 50 });
    const socket = openSocket(context);
    await socket.create(request);
    await socket.play(sent);
    await socket.guard.end();
    const want = ["failed", 200, "overloaded"];
    expect(outcomes(records)).toEqual([want, want]);
  });
});

describe("on a WebSocket", () => {
  test("each request that got no answer is cut", async () => {
    const { records, context } = recording();
    const socket = openSocket(context);
    await socket.create(request);
    await socket.create(request);
    await socket.guard.end();
    const want = ["cut", undefined, undefined];
    expect(outcomes(records)).toEqual([want, want]);
  });

  test("a response that the backend starts after steering has its own record", async () => {
    const { records, context } = recording();
    const socket = openSocket(context);
    await socket.create(request);
    await socket.play(streamEvents(ending("incomplete")));
    await socket.say({ type: "response.steer", input: "Stop." });
    await socket.play(streamEvents(response([push], { id: "resp_2" })));
    await socket.guard.end();
    expect(records.map(({ outcome }) => outcome)).toEqual(["incomplete", "completed"]);
  });
});

test("an error event, and a response.failed in a later chunk, make one record with its usage", async () => {
  const { records, context } = recording();
  const events = streamEvents(response([], { status: "failed", usage: usage({ input: 30 }) }));
  const error = { type: "error", code: "server_error", message: "Out of memory." };
  const { filter } = await openHttp(request, context);
  for (const event of [events[0], error, events.at(-1)]) await filter.push(bytesOf(toSse([event])));
  await filter.end();
  expect(outcomes(records)).toEqual([["failed", 200, "server_error"]]);
  expect(records[0].usage.inputTokens).toBe(30);
});
