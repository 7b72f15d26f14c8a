import { hash } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { request } from "@callward/fixtures";
import { expect, onTestFinished, test, vi } from "vitest";
import { resolveConfig } from "../src/config/resolve.js";
import { openDisk } from "../src/store/disk.js";
import { memoryStore } from "../src/store/memory.js";
import { eventually, startRig } from "./support/rig.js";

const DAY_MS = 24 * 3_600_000;
const keyOf = (kind: string, id = "a") => `callward:${kind}:${hash("sha256", id)}`;
const [THREAD, LESSONS, PROBES] = ["thread", "lessons", "probes"].map((kind) => keyOf(kind));
const limitsOf = (limits = {}) => resolveConfig({ limits }).config.limits;

function newFolder() {
  const folder = fs.mkdtempSync(join(tmpdir(), "callward-store-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function open(root: string | undefined, limits = {}) {
  const log = { info: vi.fn(), warn: vi.fn() };
  const store = openDisk(root, limitsOf(limits), log);
  onTestFinished(() => store.close());
  return { ...store, log };
}

const pathsIn = (root: string) =>
  fs.readdirSync(root, { recursive: true }).map((name) => join(root, String(name)));
const filesIn = (root: string) => pathsIn(root).filter((path) => path.endsWith(".json"));

test("two stores on one folder see each other's values, and its keys", async () => {
  const root = newFolder();
  const [one, other] = [open(root), open(root)];
  await one.set(LESSONS, "first");
  await one.set(PROBES, "é");
  expect([await other.get(LESSONS), await other.get(PROBES)]).toEqual(["first", "é"]);
  expect(await other.keys("callward:lessons:")).toEqual([LESSONS]);
  await other.set(LESSONS, "second");
  expect(await one.get(LESSONS)).toBe("second");
  await other.delete(LESSONS);
  expect(await one.get(LESSONS)).toBeUndefined();
});

test.skipIf(process.platform === "win32")("only the user can read it", async () => {
  const root = newFolder();
  await open(join(root, "new", "store")).set(THREAD, "value");
  const modes = pathsIn(root).map((path) => fs.statSync(path).mode & 0o777);
  expect(new Set(modes)).toEqual(new Set([0o700, 0o600]));
});

test.each([
  ["disk", () => open(newFolder())],
  ["memory", () => memoryStore(limitsOf())],
])("on %s, what is known of a backend lasts 30 days, and a thread one", async (_, make) => {
  const store = make();
  const keys = [THREAD, LESSONS, PROBES];
  for (const key of keys) await store.set(key, "kept");
  const [now, uptime] = [Date.now(), performance.now()];
  onTestFinished(() => void vi.restoreAllMocks());
  async function after(days: number) {
    vi.spyOn(Date, "now").mockReturnValue(now + days * DAY_MS);
    vi.spyOn(performance, "now").mockReturnValue(uptime + days * DAY_MS);
    // The memory store reads its clock once in a millisecond.
    await new Promise((done) => setTimeout(done, 10));
    return Promise.all(keys.map((key) => store.get(key)));
  }
  expect(await after(2)).toEqual([undefined, "kept", "kept"]);
  expect(await after(31)).toEqual([undefined, undefined, undefined]);
});

test("expired files go when it is opened, with what a killed process left", async () => {
  const root = newFolder();
  await open(root).set(THREAD, "value");
  const [file] = filesIn(root);
  fs.writeFileSync(`${file}.123`, "val");
  for (const path of [file, `${file}.123`]) fs.utimesSync(path, 1, 1);
  open(root);
  await eventually(() => expect(fs.readdirSync(join(root, "threads"))).toEqual([]));
});

test("old threads make room, and push out no lesson", async () => {
  const root = newFolder();
  const store = open(root, { storeSize: "256KiB" });
  await store.set(LESSONS, "kept");
  await store.set(keyOf("thread", "0"), "oldest");
  // Files that are written within one tick of the clock have the same time.
  await new Promise((done) => setTimeout(done, 20));
  for (let at = 1; at < 300; at++) await store.set(keyOf("thread", `${at}`), "x".repeat(4000));
  await new Promise((done) => setTimeout(done, 20));
  await store.set(THREAD, "newest");
  await eventually(() => expect(filesIn(root).length).toBeLessThanOrEqual(64));
  expect([await store.get(LESSONS), await store.get(THREAD)]).toEqual(["kept", "newest"]);
  await eventually(async () => expect(await store.get(keyOf("thread", "0"))).toBeUndefined());
});

test("it goes on when its folder is deleted", async () => {
  const root = newFolder();
  const store = open(root);
  await store.set(THREAD, "old");
  fs.rmSync(root, { recursive: true });
  expect(await store.get(THREAD)).toBeUndefined();
  await store.set(THREAD, "new");
  expect([await open(root).get(THREAD), store.isUp()]).toEqual(["new", true]);
});

test("while it cannot write it is down, says so once, and keeps values in memory", async () => {
  const blocker = join(newFolder(), "file");
  fs.writeFileSync(blocker, "");
  const store = open(join(blocker, "store"));
  expect(store.isUp()).toBe(false);
  await store.set(THREAD, "unsaved");
  expect(await store.get(THREAD)).toBe("unsaved");
  expect(store.log.warn.mock.calls).toEqual([
    [{ cause: expect.any(String) }, expect.stringContaining(blocker)],
  ]);

  fs.rmSync(blocker);
  await store.set(THREAD, "saved");
  expect([await store.get(THREAD), store.isUp()]).toEqual(["saved", true]);
});

test.each([undefined, ...(process.platform === "linux" ? ["/proc/no-home/store"] : [])])(
  "with %s for a folder, it keeps values in memory",
  async (root) => {
    const store = open(root);
    await store.set(THREAD, "value");
    expect([await store.get(THREAD), store.isUp()]).toEqual(["value", false]);
  },
);

test.each([
  [undefined, false],
  ["disk", true],
])("startProxy with the store %s writes files: %s", async (store, writes) => {
  const root = newFolder();
  vi.stubEnv("XDG_STATE_HOME", root);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { send } = await startRig({}, { store });
  await send(request({ store: true }));
  expect(pathsIn(root).length > 0).toBe(writes);
});
