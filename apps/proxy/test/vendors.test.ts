// Which upstream a request would go to. Nothing is sent.
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { expect, test } from "vitest";
import { createGate } from "../src/access.js";
import { UpstreamServers } from "../src/backend/upstream-servers.js";
import { resolveConfig } from "../src/config/resolve.js";
import type { ProxyOptions } from "../src/index.js";

const upstreamFor = (options: ProxyOptions, url: string, headers: IncomingHttpHeaders = {}) =>
  new UpstreamServers(resolveConfig(options), () => {}).upstreamFor("/v1", {
    url,
    headers,
  } as IncomingMessage);

test.each<[string, IncomingHttpHeaders, string]>([
  ["/v1/messages?beta=true", {}, "api.anthropic.com"],
  ["/v1/messages/count_tokens", {}, "api.anthropic.com"],
  ["/v1/models", { "anthropic-version": "2023-06-01" }, "api.anthropic.com"],
  ["/v1/models", { "x-api-key": "sk-ant-dummy" }, "api.anthropic.com"],
  ["/v1/chat/completions", { authorization: "Bearer sk-ant-dummy" }, "api.anthropic.com"],
  ["/v1/chat/completions", { authorization: "Bearer sk-dummy" }, "api.openai.com"],
  ["/v1/threads/thread_1/messages", {}, "api.openai.com"],
  ["/v1/responses?from=/v1/messages", {}, "api.openai.com"],
])("with no upstream, %s with %j goes to %s", (url, headers, host) => {
  expect(upstreamFor({}, url, headers)?.base.href).toBe(`https://${host}/v1`);
});

test("an upstream serves both, unless Anthropic's clients have their own", () => {
  const [upstream, anthropicUpstream] = ["http://127.0.0.1:9/a", "http://127.0.0.1:9/b"];
  const found = [
    upstreamFor({ upstream }, "/v1/messages"),
    upstreamFor({ upstream, anthropicUpstream }, "/v1/messages"),
    upstreamFor({ upstream, anthropicUpstream }, "/v1/responses", { "x-api-key": "sk-ant-dummy" }),
  ];
  expect(found.map((each) => each?.base.href)).toEqual([upstream, anthropicUpstream, upstream]);
});

test("what is held for OpenAI does not go to Anthropic, nor does the client token", () => {
  const options = { upstream: { apiKey: "held", headers: { "x-team": "a" } }, token: "token" };
  const upstream = upstreamFor(options, "/v1/messages");
  expect(upstream?.headersFor({ "x-api-key": "own" })).toEqual({ "x-api-key": "own" });
  expect(upstream?.headersFor({ "x-api-key": "token" })).toEqual({});
});

test.each([
  ["held", "token", true],
  ["held", "other", false],
  [undefined, "token", false],
])("with the key %s, x-api-key %s is the token: %s", (apiKey, given, isAdmitted) => {
  const gate = createGate(resolveConfig({ upstream: { apiKey }, token: "token" }).config);
  expect(gate.hasToken({ "x-api-key": given }, "api")).toBe(isAdmitted);
});
