import { classicRequest } from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import { createGate } from "../src/access.js";
import { resolveConfig } from "../src/config/resolve.js";
import { startGuard, startRig, startUpstream } from "./support/rig.js";

describe("web pages", () => {
  test.each([
    { origin: "https://example.com" },
    { origin: "null" },
    { origin: "http://127.0.0.1:1" },
    { host: "example.com" },
    { host: "127.0.0.1.example.com" },
    { host: "example.com", origin: "http://example.com" },
    { "sec-fetch-site": "cross-site" },
  ])("%o is refused, as a request and as an upgrade", async (headers) => {
    const { send, connect, upstream } = await startRig();
    expect((await send(classicRequest(), { headers })).status).toBe(403);
    expect((await connect({ headers })).head.statusCode).toBe(403);
    expect([...upstream.requests, ...upstream.upgrades]).toEqual([]);
  });

  test.each(["localhost:1", "LOCALHOST", "[::1]:1", "host.docker.internal:1"])(
    "the host %s is let in",
    async (host) => {
      const { send } = await startRig({}, { allowedHosts: ["Host.Docker.Internal"] });
      expect((await send(classicRequest(), { headers: { host } })).status).toBe(200);
    },
  );
});

describe("a client token", () => {
  const token = "open-sesame";

  test("guards everything but the probes, and is never forwarded", async () => {
    const { send, get, connect, upstream } = await startRig({}, { token });
    const statuses = async (headers) => [
      (await get("/healthz", headers)).status,
      (await get("/readyz", headers)).status,
      (await get("/metrics", headers)).status,
      (await send(classicRequest(), { headers })).status,
      (await connect({ headers })).head.statusCode,
    ];
    for (const headers of [
      {},
      { "x-callward-token": "wrong" },
      { authorization: `Bearer ${token}` },
    ]) {
      expect(await statuses(headers)).toEqual([200, 200, 401, 401, 401]);
    }
    expect(await statuses({ "x-callward-token": token })).toEqual([200, 200, 200, 200, 101]);
    expect(JSON.stringify([upstream.requests[0].headers, upstream.upgrades])).not.toContain(token);
    expect(upstream.requests[0].headers.authorization).toBe("Bearer key");
  });

  test.each([
    { apiKeyHeader: "authorization", sent: { authorization: "Bearer held" } },
    { apiKeyHeader: "api-key", sent: { "api-key": "held" } },
  ])(
    "may be the bearer when the proxy holds the key in $apiKeyHeader",
    async ({ apiKeyHeader, sent }) => {
      const upstream = await startUpstream();
      const { send } = await startGuard(
        { url: upstream.url, apiKey: "held", apiKeyHeader },
        { token },
      );
      expect((await send(classicRequest())).status).toBe(401);
      await send(classicRequest(), { headers: { authorization: `Bearer ${token}` } });
      expect(upstream.requests[0].headers).toMatchObject(sent);
      expect(JSON.stringify(upstream.requests[0].headers)).not.toContain(token);
    },
  );
});

describe("beyond loopback", () => {
  const url = "http://127.0.0.1:9/v1";
  const statusOf = (options, audience, headers = {}) =>
    createGate(resolveConfig({ upstream: url, ...options }).config).refusal(
      { host: "gateway.test", ...headers },
      audience,
      false,
    )?.status;

  test.each([
    { apiKey: "held" },
    { headers: { "api-key": "held" } },
    { headers: { "x-password": "held" } },
    { headers: { "x-team": "Bearer held" } },
    { query: { code: "held" } },
    { url: `${url}?sig=held` },
  ])("a proxy that holds a key as %o does not start without a token", async (held) => {
    await expect(startGuard({ url, ...held }, { host: "0.0.0.0" })).rejects.toThrow(
      "needs a client token",
    );
    expect(statusOf({ upstream: { url, ...held } }, "api")).toBe(403);
  });

  test("an API version or a team's name is no key", () => {
    const upstream = { url, query: { "api-version": "1" }, headers: { "x-design-team": "blue" } };
    expect(statusOf({ upstream }, "api")).toBeUndefined();
  });

  test("any Host is let in, but the status page needs the token", () => {
    expect(statusOf({}, "api")).toBeUndefined();
    expect(statusOf({}, "api", { origin: "http://gateway.test" })).toBe(403);
    expect(statusOf({}, "page")).toBe(403);
    expect(statusOf({ token: "t" }, "page")).toBe(401);
    expect(
      statusOf({ token: "t" }, "page", { authorization: `Basic ${btoa("me:t")}` }),
    ).toBeUndefined();
  });
});

describe("the upstream", () => {
  test.each([
    "/v1/../admin",
    "/v1/%2e%2e/admin",
    "/v1/a/..%2F..%2Fadmin",
    "/v1/..\\admin",
    "/v1/..;/admin",
    "/v1/..",
    "/v1/%",
    "/v1x/models",
    "/admin",
  ])("is not reached by %s", async (path) => {
    const { get, upstream } = await startRig();
    const answer = await get(path);
    expect([400, 404]).toContain(answer.status);
    expect(answer.json.error.code).toMatch(/^callward_/);
    expect(upstream.requests).toEqual([]);
  });

  test("cannot be chosen by an absolute URL, a doubled slash or a redirect", async () => {
    const other = await startUpstream();
    const { send, upstream } = await startRig({
      script: [{ status: 307, headers: { location: `${other.url}/responses` }, chunks: [] }],
    });
    expect((await send(classicRequest(), { path: `${other.url}/responses` })).status).toBe(400);
    await send(classicRequest(), { path: `/v1//${new URL(other.url).host}/models` });
    expect((await send(classicRequest())).status).toBe(307);
    expect(upstream.requests).toHaveLength(2);
    expect(other.requests).toEqual([]);
  });

  test("gets the configured headers and query, which the client cannot override", async () => {
    const upstream = await startUpstream();
    const { send, connect } = await startGuard({
      url: `${upstream.url}/?a=1`,
      headers: { "X-Team": "blue" },
      query: { "api-version": "preview" },
    });
    const asked = { path: "/v1/responses?b=%20&api-version=old", headers: { "x-team": "red" } };
    await send(classicRequest(), asked);
    await connect(asked);
    const expected = {
      url: "/v1/responses?b=%20&a=1&api-version=preview",
      headers: { "x-team": "blue" },
    };
    expect([...upstream.requests, ...upstream.upgrades]).toMatchObject([expected, expected]);
  });
});
