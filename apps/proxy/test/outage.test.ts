// A backend that is down, or far away.
import dns from "node:dns";
import { once } from "node:events";
import { createServer } from "node:http";
import net, { type AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import { request } from "@callward/fixtures";
import type { BackendName } from "@callward/mock-upstream";
import { expect, onTestFinished, test, vi } from "vitest";
import type { ProxyOptions } from "../src/index.js";
import { eventually, startGuard, startUpstream } from "./support/rig.js";

const FROM_CODEX = { headers: { "x-codex-turn-metadata": "{}" } };

/** A proxy whose backend listens only once `restart` is called. */
async function startWhileDown(options?: ProxyOptions, backend?: BackendName) {
  const upstream = await startUpstream({ backend });
  const door = net.createServer((socket) =>
    pipeline(
      socket,
      net.connect(Number(new URL(upstream.url).port), "127.0.0.1"),
      socket,
      () => {},
    ),
  );
  await once(door.listen(0, "127.0.0.1"), "listening");
  const { port } = door.address() as AddressInfo;
  await once(door.close(), "close");
  onTestFinished(() => void door.close());
  const guard = await startGuard(`http://127.0.0.1:${port}/v1`, options);
  return {
    ...guard,
    upstream,
    isWaiting: () => eventually(() => expect(guard.logs.join()).toMatch(/ECONNREFUSED.*waits/)),
    restart: () => door.listen(port, "127.0.0.1"),
  };
}

test("Codex's turn waits for a backend to come back, and is sent once", async () => {
  const { send, isWaiting, restart, upstream } = await startWhileDown();
  const answer = send(request(), FROM_CODEX);
  await isWaiting();
  restart();
  expect((await answer).status).toBe(200);
  expect(upstream.turns).toHaveLength(1);
});

test("another client is told at once, and Codex after limits.outage", async () => {
  const { send, logs } = await startWhileDown({ limits: { outage: "600ms" } });
  expect((await send(request())).status).toBe(502);
  expect(logs.join()).not.toContain("waits");
  expect((await send(request(), FROM_CODEX)).text).toContain("ECONNREFUSED");
});

test("the wait ends when Codex leaves", async () => {
  const { proxy, isWaiting, metric } = await startWhileDown();
  const leave = new AbortController();
  const options = { ...FROM_CODEX, method: "POST", body: "{}", signal: leave.signal };
  const answer = fetch(`${proxy.origin}/v1/responses`, options).catch(() => {});
  await isWaiting();
  leave.abort();
  await answer;
  await eventually(async () => expect(await metric("open_streams")).toBe(0));
});

test("a server that turns out to need other rules gets only Codex's retry", async () => {
  const { send, isWaiting, restart, upstream } = await startWhileDown(
    { profile: undefined },
    "llama.cpp",
  );
  const answer = send(request(), FROM_CODEX);
  await isWaiting();
  restart();
  expect([(await answer).status, upstream.turns.length]).toEqual([502, 0]);
  expect((await send(request(), FROM_CODEX)).status).toBe(200);
});

test("a forward proxy that cannot reach the backend is an outage too", async () => {
  let tunnels = 0;
  const forward = createServer().on("connect", (_, socket) =>
    socket.end(`HTTP/1.1 ${++tunnels < 3 ? 503 : 403} No\r\ncontent-length: 0\r\n\r\n`),
  );
  await once(forward.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void (forward.close(), vi.unstubAllEnvs()));
  vi.stubEnv("https_proxy", `http://127.0.0.1:${(forward.address() as AddressInfo).port}`);
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
  const { send } = await startGuard("https://backend.test/v1");
  expect([(await send(request(), FROM_CODEX)).status, tunnels]).toEqual([403, 3]);
});

test("an address that Node gave up on too soon is tried again, with more time", async () => {
  const upstream = await startUpstream();
  const addresses = [
    { address: "127.0.0.1", family: 4 },
    { address: "::1", family: 6 },
  ];
  const { lookup } = dns;
  const slowLookup = vi.spyOn(dns, "lookup").mockImplementation(((host, options, done) => {
    if (host !== "localhost") return lookup(host, options, done);
    setImmediate(() => {
      done(null, addresses);
      // Timers run before the loop sees the connection, so to Node the link is this slow.
      const slowMs = net.getDefaultAutoSelectFamilyAttemptTimeout() + 100;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, slowMs);
    });
  }) as never);
  onTestFinished(() => slowLookup.mockRestore());
  const { send } = await startGuard(upstream.url.replace("127.0.0.1", "localhost"), {
    limits: { connect: "2m" },
  });
  expect((await send(request())).status).toBe(200);
  expect(slowLookup.mock.calls.filter(([host]) => host === "localhost")).toHaveLength(2);
});
