import { classicRequest, execCommand, outputFor, replayOf, userMessage } from "@callward/fixtures";
import { Valkey } from "iovalkey";
import { expect, test } from "vitest";
import { openLastingStore, resolveConfig } from "../src/internal.js";
import { freePort, isSkipped, launch, PROXY, SERVER } from "./support/processes.js";
import { callsIn, clientsOf, eventually, responseIn, startUpstream } from "./support/rig.js";

test.skipIf(isSkipped)(
  "a chain goes on through any replica, and through the loss of the store or a replica",
  async () => {
    expect(SERVER, "valkey-server or redis-server on PATH").toBeDefined();
    const script = (_, turn) => [
      execCommand(`deploy ${turn}`),
      replayOf(execCommand(`deploy ${turn}`)),
    ];
    const upstream = await startUpstream({ script });
    const port = await freePort();
    const startStore = () =>
      launch(SERVER, ["--bind", "127.0.0.1", "--port", String(port), "--save", ""]);

    async function startReplica() {
      const own = await freePort();
      const process_ = launch(process.execPath, [PROXY], {
        CALLWARD_PORT: String(own),
        CALLWARD_UPSTREAM: upstream.url,
        CALLWARD_STORE: `redis://127.0.0.1:${port}`,
        CALLWARD_LIMITS_STORE_WAIT: "2s",
      });
      const clients = clientsOf(`http://127.0.0.1:${own}`);
      await eventually(async () => expect(await clients.metric("store_up")).toBe(1));
      return { ...clients, kill: process_.kill };
    }

    let next = { input: [userMessage("Deploy.")] };
    /** Takes the chain one turn on, and tells how often the upstream refused on the way. */
    async function continueThrough(replica) {
      const refusals = upstream.refusals.length;
      const { status, events } = await replica.send(classicRequest([], { store: true, ...next }));
      expect([status, callsIn(events).length]).toEqual([200, 1]);
      next = {
        previous_response_id: responseIn(events).id,
        input: callsIn(events).map((call) => outputFor(call)),
      };
      return upstream.refusals.length - refusals;
    }

    let store = startStore();
    const [a, b] = await Promise.all([startReplica(), startReplica()]);
    expect([await continueThrough(a), await continueThrough(b), await continueThrough(a)]).toEqual([
      0, 0, 0,
    ]);

    const reader = new Valkey(port, "127.0.0.1");
    const [key] = await reader.keys("callward:response:*");
    expect(await reader.pttl(key)).toBeGreaterThan(0);
    expect(JSON.parse(await reader.get(key)).version).toBe(1);

    const opened = await openLastingStore(
      resolveConfig({ store: `redis://127.0.0.1:${port}` }).config,
    );
    await opened.set("callward:lessons:a", "{}");
    expect(await reader.ttl("callward:lessons:a")).toBeGreaterThan(29 * 86_400);
    reader.disconnect();
    expect(await opened.keys("callward:lessons:a")).toContain("callward:lessons:a");
    await opened.delete("callward:lessons:a");
    expect(await opened.get("callward:lessons:a")).toBeUndefined();
    opened.close();

    // With no store, each turn costs a refusal and is recovered from the stored response.
    await store.kill();
    await eventually(async () =>
      expect([await a.metric("store_up"), await b.metric("store_up")]).toEqual([0, 0]),
    );
    expect((await b.get("/")).text).toContain("The store is down");
    expect([await continueThrough(b), await continueThrough(a)]).toEqual([1, 1]);
    expect(await b.metric("store_errors_total")).toBeGreaterThan(0);
    expect((await b.get("/readyz")).status).toBe(200);

    store = startStore();
    await eventually(async () =>
      expect([await a.metric("store_up"), await b.metric("store_up")]).toEqual([1, 1]),
    );
    expect([await continueThrough(b), await continueThrough(a)]).toEqual([1, 0]);

    await a.kill();
    expect([await continueThrough(await startReplica()), await continueThrough(b)]).toEqual([0, 0]);

    // A store that hangs is as good as one that is down.
    store.signal("SIGSTOP");
    expect(await continueThrough(b)).toBe(1);
  },
);
