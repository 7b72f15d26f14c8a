// What the log and the metrics make of a turn's record.
import { classicRequest, execCommand, replayOf, request } from "@callward/fixtures";
import { expect, test } from "vitest";
import { eventually, startRig, tokenFile } from "./support/rig.js";

const push = execCommand("git push");

async function startWatched(mock: object, options = {}) {
  const [records, lines] = [[], []];
  const at = (level: string) => (fields, message) => void lines.push({ level, ...fields, message });
  const logger = Object.fromEntries(
    ["debug", "info", "warn", "error"].map((level) => [level, at(level)]),
  );
  const onTurn = (record, details) => records.push({ ...record, ...details });
  return { records, lines, ...(await startRig(mock, { logger, onTurn, ...options })) };
}

test("the client, the record and the log have one id, and only the record has the backend's words", async () => {
  const denial = {
    status: 429,
    chunks: ['{"error":{"message":"SECRET words","code":"slow_down"}}'],
  };
  const { send, get, records, lines, metric } = await startWatched({ script: [denial] });
  const { headers, json } = await send(request({ model: "m\n" }));
  const id = headers["x-callward-request-id"];
  expect(json.error.message).toBe("SECRET words");
  expect(records).toMatchObject([
    { id, outcome: "refused", code: "slow_down", reason: "SECRET words" },
  ]);
  expect(lines.filter(({ turnId }) => turnId === id)).toMatchObject([
    {
      level: "warn",
      model: "m\\u{a}",
      outcome: "refused",
      status: 429,
      attempts: 1,
      durationMs: expect.any(Number),
    },
  ]);
  expect(
    await metric(
      'turns_total{transport="http",api="responses",route="create",outcome="refused",status="429"}',
    ),
  ).toBe(1);
  expect(JSON.stringify(lines) + (await get("/metrics")).text).not.toContain("SECRET");
});

test("a record has its token's label, which the log and the metrics lack", async () => {
  const tokens = ["SECRET=1", "SECRET 2==", "SECRET-3"];
  const { send, get, connect, records, lines } = await startWatched(
    {},
    {
      tokenFile: tokenFile(`ada.l = ${tokens[0]}`, tokens[1], `ci-bot  =  ${tokens[2]}`),
      limits: { body: 2000 },
    },
  );
  const [ada, second, bot] = tokens.map((token) => ({ headers: { "x-callward-token": token } }));
  await send(request(), ada);
  await send(request({ instructions: "x".repeat(2000) }), second);
  await (await connect(bot)).turn(request());
  await eventually(() =>
    expect(records.map(({ tokenLabel }) => tokenLabel)).toEqual(["ada.l", "#2", "ci-bot"]),
  );
  expect(JSON.stringify(records)).not.toContain("SECRET");
  expect(JSON.stringify(lines) + (await get("/metrics", ada.headers)).text).not.toMatch(
    /ada\.l|ci-bot/,
  );
  expect((await send(request(), { headers: { "x-callward-token": "ada.l" } })).status).toBe(401);
});

test("a routine rewrite is logged once, and an incident each time", async () => {
  const script = (_, turn) => (turn < 2 ? [push] : [push, replayOf(push)]);
  const { send, lines } = await startWatched({ script }, { profile: "functions-only" });
  for (let turn = 0; turn < 4; turn++) await send(classicRequest());
  const levelsOf = (has) => lines.filter(has).map(({ level }) => level);
  expect(levelsOf(({ rule }) => rule === "lower-custom-tools")).toEqual([
    "info",
    "debug",
    "debug",
    "debug",
  ]);
  expect(levelsOf(({ outcome }) => outcome)).toEqual(["debug", "debug", "info", "info"]);
});

test("a stored response that is read again has its findings counted once", async () => {
  const { send, get, metric } = await startWatched({
    script: [[push, replayOf(push), replayOf(replayOf(push))]],
  });
  const { json } = await send(classicRequest([], { store: true, stream: false }));
  for (let read = 0; read < 2; read++) {
    expect((await get(`/v1/responses/${json.id}`)).json.output).toHaveLength(1);
  }
  expect(await metric('findings_total{rule="dedupe"')).toBe(2);
});

test("a turn that the proxy or a handshake turns away has a record, and a 426 has none", async () => {
  const { send, connect, records } = await startWatched(
    { apiKey: "another" },
    { limits: { body: 10 } },
  );
  await send(request());
  await connect();
  await eventually(() =>
    expect(records).toMatchObject([
      { transport: "http", outcome: "failed", code: "callward_body_limit" },
      { transport: "websocket", outcome: "refused", status: 401 },
    ]),
  );
  const httpOnly = await startWatched({}, { profile: "functions-only" });
  expect((await httpOnly.connect()).head.statusCode).toBe(426);
  expect(httpOnly.records).toEqual([]);
});

test("a count of cached tokens that the backend left out is unknown, and not nought", async () => {
  const usage = { input_tokens: 9, output_tokens: 1, input_tokens_details: {} };
  for (const profile of ["openai", "xai"]) {
    const { send, records } = await startWatched(
      { script: [{ output: [], fields: { usage } }, []] },
      { profile },
    );
    for (let turn = 0; turn < 2; turn++) await send(request());
    expect(records.map((record) => record.usage.isCacheUnknown)).toEqual([true, undefined]);
  }
});
