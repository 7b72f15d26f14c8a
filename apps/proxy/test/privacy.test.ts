import {
  classicRequest,
  execCommand,
  functionCall,
  outputFor,
  parallelCall,
  replayOf,
  userMessage,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { callsIn, responseIn, startGuard, startUpstream } from "./support/rig.js";

test("no credential, prompt, argument or id reaches the logs, the metrics or the store's keys", async () => {
  const call = execCommand("echo SECRET-argument", {}, { call_id: "call_SECRET", id: "fc_SECRET" });
  const spawn = functionCall("spawn_agent", { message: "SECRET-task" });
  const output = [call, replayOf(call), parallelCall([execCommand("SECRET-nested")]), spawn];
  const upstream = await startUpstream({
    script: ({ body }, turn) => {
      if (body.model === "reset") return { output, fault: { kind: "reset", afterEvents: 3 } };
      if (body.model === "error") {
        return { status: 500, chunks: ['{"error":{"message":"SECRET-echo"}}'] };
      }
      return { output, fields: { id: `resp_SECRET_${turn}` } };
    },
  });
  const stored = new Map();
  const store = {
    get: async (key) => stored.get(key),
    set: async (key, value) => void stored.set(key, value),
  };
  const throwing = {
    id: "throws",
    summary: "",
    inspect: (each) => JSON.parse(`SECRET ${each.arguments}`),
  };
  const held = { url: upstream.url, apiKey: "SECRET-held", query: { sig: "SECRET-query" } };
  const { send, get, connect, logs, findings } = await startGuard(held, {
    store,
    token: "SECRET-token",
    callRules: [throwing],
    rules: { throws: "report" },
  });

  const headers = {
    authorization: "Bearer SECRET-token",
    "thread-id": "SECRET-thread",
    cookie: "SECRET-cookie",
  };
  const ask = (history, fields?) =>
    classicRequest(history, {
      prompt_cache_key: "SECRET-key",
      store: true,
      user: "SECRET-user",
      ...fields,
    });
  const prompt = userMessage("SECRET-prompt");
  const { events } = await send(ask([prompt]), { headers, path: "/v1/responses?q=SECRET-url" });
  const input = callsIn(events).map((each) => outputFor(each, "SECRET-output"));
  await send(ask([], { previous_response_id: responseIn(events).id, input }), { headers });
  await send(ask([userMessage("SECRET-other"), call, prompt], { conversation: "conv_SECRET" }), {
    headers,
  });
  await send(ask([userMessage("SECRET-edited")]), { headers });
  for (const model of ["reset", "error"]) await send(ask([prompt], { model }), { headers });
  await (await connect({ headers })).turn(ask([prompt]));
  await send("{SECRET-garbage", { headers });
  for (const path of [
    "/v1/responses/resp_SECRET_0",
    "/SECRET-path",
    "/v1/../SECRET",
    "/v1/%SECRET",
  ]) {
    await get(path, headers);
  }
  for (const bad of [
    { authorization: "Bearer SECRET-wrong" },
    { origin: "http://SECRET.test" },
    { host: "SECRET.test" },
  ]) {
    await send(ask([prompt]), { headers: { ...headers, ...bad } });
  }
  await upstream.close();
  await send(ask([prompt]), { headers });

  const rules = new Set(findings.map(({ rule }) => rule));
  expect([...rules]).toEqual(
    expect.arrayContaining(["dedupe", "throws", "chain-outputs", "missing-output", "cache-break"]),
  );
  expect(new Set([...stored.keys()].map((key) => key.split(":")[1]))).toEqual(
    new Set(["response", "conversation", "thread", "spawn", "delivered", "lessons", "cures"]),
  );
  const metrics = await get("/metrics", headers);
  expect(metrics.text).toContain("callward_findings_total");
  for (const text of [logs.join("\n"), metrics.text, [...stored.keys()].join()]) {
    expect(text).not.toMatch(/SECRET/i);
  }
  // Values hold ids and the cache key, but no credential, message, argument or output.
  expect([...stored.values()].join()).not.toMatch(/SECRET-(?!key|thread)/);
});
