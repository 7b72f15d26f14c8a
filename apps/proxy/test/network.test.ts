// The way to the backend. `backend.test` is a name that only the forward proxy here ever sees.
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { type AddressInfo, connect as connectTcp, createServer as createTcpServer } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { request, response } from "@callward/fixtures";
import { expect, onTestFinished, test, vi } from "vitest";
import { forwardProxyFor } from "../src/transport/forward-proxy.js";
import { eventually, startGuard, startRig } from "./support/rig.js";
import { knock, WIRES } from "./support/transports.js";

async function originOf(server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A forward proxy that answers plain requests itself, and refuses every tunnel and upgrade. */
async function startForwardProxy() {
  const seen = [];
  const note = ({ method, url }) => seen.push(`${method} ${url}`);
  const refuse = (asked, socket) => (
    note(asked), socket.end("HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n")
  );
  const server = createServer(
    (asked, answer) => (note(asked), answer.end(JSON.stringify(response([])))),
  );
  return { seen, url: await originOf(server.on("connect", refuse).on("upgrade", refuse)) };
}

function setProxy(variables: Record<string, string>) {
  for (const name of Object.keys(process.env)) if (/proxy$/i.test(name)) vi.stubEnv(name, "");
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test.each([
  ["http", "HTTP", 200, "POST http://backend.test/v1/responses"],
  ["http", "WebSocket", 403, "GET http://backend.test/v1/responses"],
  ["https", "HTTP", 403, "CONNECT backend.test:443"],
  ["https", "WebSocket", 403, "CONNECT backend.test:443"],
] as const)(
  "an %s upstream goes by the forward proxy on %s",
  async (scheme, wire, status, seen) => {
    const forward = await startForwardProxy();
    setProxy({ HTTP_PROXY: forward.url, HTTPS_PROXY: forward.url });
    expect((await knock(wire, await startGuard(`${scheme}://backend.test/v1`))).status).toBe(
      status,
    );
    expect(forward.seen).toEqual([seen]);
  },
);

test("an upstream on loopback is reached directly", async () => {
  const forward = await startForwardProxy();
  setProxy({ HTTP_PROXY: forward.url });
  expect((await (await startRig()).send(request())).status).toBe(200);
  expect(forward.seen).toEqual([]);
});

test.each([
  ["10.1.2.3", false],
  ["[fd00::5]", false],
  ["inside.test", false],
  ["11.1.2.3", true],
  ["[fe00::5]", true],
  ["backend.test", true],
])("with ranges in NO_PROXY, %s has a forward proxy: %s", (host, isProxied) => {
  setProxy({
    HTTP_PROXY: "http://127.0.0.1:1",
    NO_PROXY: "inside.test, 10.0.0.0/8,fd00::/8,1.2.3.4/99",
  });
  expect(forwardProxyFor(new URL(`http://${host}/v1`)) !== "").toBe(isProxied);
});

test.each(WIRES.flatMap((wire) => ["http", "https"].map((scheme) => [scheme, wire] as const)))(
  "a SOCKS proxy for %s gets an error on %s that names the setting",
  async (scheme, wire) => {
    setProxy({ ALL_PROXY: "socks5://user:secret@127.0.0.1:1" });
    const { status, text } = await knock(wire, await startGuard(`${scheme}://backend.test/v1`));
    expect([status, text]).toEqual([502, expect.stringMatching(/ALL_PROXY.*SOCKS/)]);
    expect(text).not.toContain("secret");
  },
);

test("an answer that comes before the body was read reaches the client", async () => {
  const server = createServer(({ socket }) => {
    socket.write("HTTP/1.1 413 Too Large\r\ncontent-length: 2\r\nconnection: close\r\n\r\nNo");
    socket.destroy();
  });
  const { send } = await startGuard(`${await originOf(server)}/v1`);
  for (const size of [2e6, 5e6, 9e6]) {
    expect(await send(request({ input: "x".repeat(size) }))).toMatchObject({
      status: 413,
      text: "No",
    });
  }
});

test("pipelined requests are answered in turn, and free their slots when the client leaves", async () => {
  const script = (_, turn) => (turn < 2 ? [] : new Promise(() => {}));
  const { proxy, upstream, metric } = await startRig({ script });
  const body = JSON.stringify(request());
  const socket = connectTcp(Number(new URL(proxy.origin).port), "127.0.0.1").resume();
  socket.write(
    `POST /v1/responses HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-length: ${body.length}\r\n\r\n${body}`.repeat(
      15,
    ),
  );
  await eventually(() => expect(upstream.turns).toHaveLength(3));
  socket.destroy();
  await eventually(async () => expect(await metric("open_streams")).toBe(0));
  expect(upstream.turns).toHaveLength(3);
});

async function portOf(server: ReturnType<typeof createTcpServer>): Promise<number> {
  await once(server.listen(0, "localhost"), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

test("a store behind TLS is asked for by name", async () => {
  const names = [];
  const SNICallback = (name, done) => (names.push(name), done(new Error("no certificate")));
  const port = await portOf(createTlsServer({ SNICallback }));
  await startRig({}, { store: `rediss://localhost:${port}` });
  await eventually(() => expect(names).toContain("localhost"));
});

test.each([
  [":a-secret@", "WRONGPASS"],
  ["", "NOAUTH"],
])("a store that refuses the login '%s' is reported as that", async (login, code) => {
  const port = await portOf(
    createTcpServer((socket) =>
      socket
        .on("error", () => {})
        .on("data", (commands) => {
          for (const _ of String(commands).matchAll(/^\*\d/gm)) socket.write(`-${code} no\r\n`);
        }),
    ),
  );
  const logger = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  await startRig({}, { store: `redis://${login}localhost:${port}`, logger });
  await eventually(() =>
    expect(logger.warn).toHaveBeenCalledWith({ cause: code }, expect.stringContaining("password")),
  );
  expect(JSON.stringify(logger.warn.mock.calls)).not.toContain("a-secret");
});
