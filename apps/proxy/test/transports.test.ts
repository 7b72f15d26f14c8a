// What holds on every transport. http.test.ts and websocket.test.ts have what holds on one.
import {
  classicRequest,
  execCommand,
  outputFor,
  parallelCall,
  readStory,
  replayOf,
  userMessage,
} from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import { startRig } from "./support/rig.js";
import { clientOn, knock, TRANSPORTS, WIRES } from "./support/transports.js";

const push = execCommand("git push");
const twice = [push, replayOf(push)];
const stored = (fields = {}) => classicRequest([], { store: true, ...fields });

describe.each(TRANSPORTS)("on %s", (transport) => {
  test("a replayed command is hidden, with one log line", async () => {
    const rig = await startRig({ script: [twice] });
    const { events, response } = await (await clientOn(transport, rig))(classicRequest());
    const items = transport === "JSON" ? response.output : readStory(events);
    expect(items).toMatchObject([{ call_id: push.call_id }]);
    expect(rig.logs.filter((line) => line.includes('"rule":"dedupe"'))).toHaveLength(1);
  });

  test("the outputs of an opened wrapper go back as the wrapper's", async () => {
    const wrapper = parallelCall([push, execCommand("ls")]);
    const rig = await startRig({ script: [[wrapper]] });
    const turn = await clientOn(transport, rig);
    const { id, output } = (await turn(stored())).response;
    const input = output.map((call, at) => outputFor(call, `result ${at}`));
    await turn(stored({ previous_response_id: id, input }));
    expect(rig.upstream.turns[1].input).toMatchObject([
      { call_id: wrapper.call_id, output: expect.stringMatching(/result 0.*result 1/s) },
    ]);
  });

  test("a refused history is repaired and resent once, and the thread's next turn pays for no refusal", async () => {
    const rig = await startRig();
    const turn = await clientOn(transport, rig);
    async function refusalsAfter(prompt_cache_key: string, ...more) {
      const history = [userMessage("Go."), push, userMessage("Stop."), ...more];
      const { response } = await turn(classicRequest(history, { prompt_cache_key }));
      expect(response.status).toBe("completed");
      return rig.upstream.refusals.length;
    }
    expect(await refusalsAfter("a")).toBe(1);
    expect(rig.findings.map(({ rule }) => rule)).toEqual(["missing-output"]);
    expect(await refusalsAfter("a", userMessage("More."))).toBe(1);
    expect(await refusalsAfter("another thread")).toBe(2);
  });

  test.each([
    ["ann", []],
    ["bob", ["/v1/responses/resp_1?api-version=1&key=bob"]],
  ])("ann's chain continued with ?key=%s reads back %j", async (key, reads) => {
    const as = (caller: string) => ({ path: `/v1/responses?api-version=1&key=${caller}` });
    const rig = await startRig({ script: [twice] });
    await rig.send(stored(), as("ann"));

    const turn = await clientOn(transport, rig, as(key));
    const next = stored({ previous_response_id: "resp_1", input: [outputFor(push)] });
    expect((await turn(next)).response.status).toBe("completed");
    const gets = rig.upstream.requests.filter(({ url }) => url.includes("resp_1"));
    expect(gets.map(({ url }) => url)).toEqual(reads);
  });
});

describe.each(WIRES)("on %s", (wire) => {
  test("headers pass both ways", async () => {
    const rig = await startRig({ headers: { "x-codex-turn-state": "s1" } });
    const headers = { "x-mine": "1", "openai-beta": "responses_websockets" };
    expect((await knock(wire, rig, { headers })).headers["x-codex-turn-state"]).toBe("s1");
    const { requests, upgrades, url } = rig.upstream;
    expect([...requests, ...upgrades]).toMatchObject([
      { headers: { ...headers, authorization: "Bearer key", host: new URL(url).host } },
    ]);
  });

  test("an unreachable upstream is a 502 that names the cause", async () => {
    const rig = await startRig();
    await rig.upstream.close();
    const answer = await knock(wire, rig);
    expect(answer).toMatchObject({ status: 502, json: { error: { type: "server_error" } } });
    expect(answer.json.error.message).toContain("ECONNREFUSED");
    expect(await rig.metric('upstream_errors_total{kind="unreachable"}')).toBe(1);
  });
});
