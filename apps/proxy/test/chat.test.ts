import { classicRequest, execCommand, readStory, replayOf } from "@callward/fixtures";
import { fastify } from "fastify";
import { expect, onTestFinished, test } from "vitest";
import { callwardPlugin } from "../src/index.js";
import { clientsOf, startRig, startUpstream } from "./support/rig.js";

const backend = "chat-completions";
const LEARNING = { rules: { learn: "fix" } } as const;
const push = execCommand("git push");

test.each([404, 405, 501])("a %i to an upgrade becomes 426 while learn is on", async (status) => {
  const mock = { backend, upgradeStatus: status } as const;
  const learning = await startRig(mock, LEARNING);
  expect((await learning.connect()).head.statusCode).toBe(426);
  const plain = await startRig(mock, { rules: { learn: "off" } });
  expect((await plain.connect()).head.statusCode).toBe(status);
});

test("a stream that is cut gives no call and no success", async () => {
  const script = [{ output: [push], fault: { kind: "end", afterEvents: 3 } }] as const;
  const { send } = await startRig({ backend, script }, { profile: backend });
  const { events } = await send(classicRequest());
  expect(events[0].type).toBe("response.created");
  expect(JSON.stringify(events)).not.toMatch(/"function_call"|response\.completed/);
});

test.each([{ profile: backend }, LEARNING])("the plugin translates with %j", async (options) => {
  const upstream = await startUpstream({ backend, script: [[push, replayOf(push)]] });
  const app = fastify();
  onTestFinished(() => app.close());
  const limits = { drain: "1ms" };
  await app.register(callwardPlugin, {
    prefix: "/llm",
    upstream: upstream.url,
    limits,
    ...options,
  });
  const { send, connect } = clientsOf(await app.listen({ host: "127.0.0.1", port: 0 }));
  const path = "/llm/v1/responses";

  expect((await connect({ path })).head.statusCode).toBe(426);
  const { events } = await send(classicRequest(), { path });
  expect(readStory(events)).toMatchObject([{ name: push.name, arguments: push.arguments }]);
  expect(upstream.turns.map(({ url }) => url)).toEqual(["/v1/chat/completions"]);
});
