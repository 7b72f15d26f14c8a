// The store on a real server that is connected, but refuses commands.
import dns from "node:dns";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Valkey } from "iovalkey";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openLastingStore, resolveConfig } from "../src/internal.js";
import { freePort, isSkipped, launch, SERVER } from "./support/processes.js";
import { eventually } from "./support/rig.js";

const KEY = "callward:thread:a";

async function startServer(...args: string[]) {
  const port = await freePort();
  const folder = mkdtempSync(join(tmpdir(), "callward-valkey-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const place = ["--bind", "127.0.0.1", "--port", String(port), "--dir", folder];
  launch(SERVER, [...place, "--save", "", ...args]);
  const admin = new Valkey(port, "127.0.0.1", { maxRetriesPerRequest: null }).on("error", () => {});
  onTestFinished(() => admin.disconnect());
  await admin.ping();
  return { port, admin };
}

/** Stands for a name: each new connection goes to the port that `target` gives then. */
async function forward(host: string, target: () => number) {
  const server = createServer((near) => {
    const far = connect(target(), "127.0.0.1").on("error", () => near.destroy());
    near.on("error", () => far.destroy());
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, host), "listening");
  onTestFinished(() => void server.close());
  return { server, port: (server.address() as AddressInfo).port };
}

async function open(port: number, host = "127.0.0.1") {
  const logs: string[] = [];
  const log = (_, message: string) => void logs.push(message);
  const { config } = resolveConfig({ store: `redis://${host}:${port}` });
  const store = await openLastingStore(config, { info: log, warn: log });
  onTestFinished(() => store.close());
  return { store, logs };
}

describe.skipIf(isSkipped)("a Valkey store", () => {
  test("is down on a demoted primary, warns once, and finds the new one", async () => {
    const [old, next] = [await startServer(), await startServer()];
    let primary = old;
    const name = await forward("127.0.0.1", () => primary.port);
    const { store, logs } = await open(name.port);
    expect(store.isUp()).toBe(true);

    await old.admin.replicaof("127.0.0.1", next.port);
    await expect(store.set(KEY, "1")).rejects.toThrow("READONLY");
    for (const _ of [1, 2]) await once(name.server, "connection");
    await eventually(() => store.get(KEY));
    expect(store.isUp()).toBe(false);

    primary = next;
    await eventually(() => expect(store.isUp()).toBe(true));
    await store.set(KEY, "2");
    expect(await next.admin.keys("*")).toEqual([KEY]);
    expect(logs).toEqual([expect.stringContaining("read-only replica"), "The store is back."]);
  });

  test("is down while the server is full, and comes back with no traffic", async () => {
    const { port, admin } = await startServer("--maxmemory", "1");
    const { store, logs } = await open(port);
    expect(store.isUp()).toBe(false);
    await admin.config("SET", "maxmemory", "0");
    await eventually(() => expect(store.isUp()).toBe(true));
    expect(logs).toEqual([expect.stringContaining("The store is down"), "The store is back."]);
  });

  test("says from the start that a cluster is not supported", async () => {
    const bus = String(await freePort());
    const { port } = await startServer("--cluster-enabled", "yes", "--cluster-port", bus);
    const { store, logs } = await open(port);
    await expect(store.get(KEY)).rejects.toThrow("CLUSTERDOWN");
    expect([store.isUp(), logs]).toEqual([false, [expect.stringContaining("cluster")]]);
  });

  test("stays up if one key is of another type", async () => {
    const { port, admin } = await startServer();
    const { store, logs } = await open(port);
    await admin.lpush(KEY, "a");
    await expect(store.get(KEY)).rejects.toThrow("WRONGTYPE");
    expect([store.isUp(), logs]).toEqual([true, []]);
  });

  test("is reached by a name that has only an IPv6 address", async ({ skip }) => {
    const server = await startServer();
    const { port } = await forward("::1", () => server.port).catch(() => skip("no IPv6 here"));
    const real = dns.lookup;
    const lookup = vi
      .spyOn(dns, "lookup")
      .mockImplementation((_, options, done) =>
        options.family === 4 ? done(new Error("ENOTFOUND")) : real("::1", options, done),
      );
    onTestFinished(() => lookup.mockRestore());
    const { store } = await open(port, "store.invalid");
    await eventually(() => store.set(KEY, "1"));
    expect(await server.admin.get(KEY)).toBe("1");
  });
});
