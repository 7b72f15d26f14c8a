import { classicRequest, execCommand, replayOf, userMessage } from "@callward/fixtures";
import { expect, test } from "vitest";
import { decompress } from "../src/transport/encoding.js";
import { freePort, launch, PROXY } from "./support/processes.js";
import { callsIn, clientsOf, eventually, startUpstream } from "./support/rig.js";
import { zstdBomb, zstdOf } from "./support/zstd.js";

const MIB = 2 ** 20;
const TEXT = "callward ".repeat(100);
// TEXT piped through `zstd --check`: one compressed block, a checksum and no content size.
const streamed = Buffer.from("28b52ffd04588500004863616c6c7761726420010078599523fae21f43", "hex");
const skippable = Buffer.from("502a4d1802000000ffff", "hex");
// One stored "a" in a frame that declares its size.
const sized = Buffer.from("28b52ffd200109000061", "hex");

const unzstd = async (packed: Uint8Array, body = MIB) =>
  (await decompress(packed, "zstd", { body, zstdWindow: 32 * MIB })).toString();
const tinyFrames = (count: number) =>
  Buffer.concat(Array(count).fill(zstdOf(Buffer.from(" "), 25)));

test("a frame with a right checksum and no content size is read", async () => {
  expect(await unzstd(streamed)).toBe(TEXT);
});

test.each([TEXT.length, MIB])("a wrong checksum is damage, under a limit of %i", async (limit) => {
  const changed = Buffer.from(streamed);
  changed.write("w", changed.indexOf("callward"));
  await expect(unzstd(changed, limit)).rejects.toThrow("damaged");
});

test("a frame that is cut off anywhere is refused, and the next one is read", async () => {
  for (const frame of [streamed, skippable, sized]) {
    for (let length = 1; length < frame.length; length++) {
      await expect(unzstd(frame.subarray(0, length))).rejects.toThrow();
    }
  }
  expect(await unzstd(streamed)).toBe(TEXT);
});

test("frames are joined, whatever size the first declares, and skippable ones left out", async () => {
  expect(await unzstd(Buffer.concat([sized, skippable, streamed, sized]))).toBe(`a${TEXT}a`);
  expect(await unzstd(Buffer.concat([skippable, streamed, skippable]))).toBe(TEXT);
});

test("a frame that declares 2 GiB and holds one byte is damaged", async () => {
  const packed = Buffer.from("28b52ffd80000000008009000061", "hex");
  await expect(unzstd(packed)).rejects.toThrow("damaged");
});

test("many tiny frames with large windows are read, up to a number of blocks", async () => {
  expect(await unzstd(tinyFrames(2048))).toBe(" ".repeat(2048));
  await expect(unzstd(tinyFrames(2049))).rejects.toMatchObject({ limit: "body" });
  const skipped = Buffer.concat(Array(2049).fill(skippable));
  await expect(unzstd(skipped)).rejects.toMatchObject({ limit: "body" });
});

test("the limit on the body holds to the byte", async () => {
  expect(await unzstd(streamed, TEXT.length)).toBe(TEXT);
  await expect(unzstd(streamed, TEXT.length - 1)).rejects.toMatchObject({ limit: "body" });
  await expect(unzstd(zstdBomb(64 * MIB))).rejects.toMatchObject({ limit: "body" });
});

test("large bodies are read, limited and found damaged as small ones are", async () => {
  const large = Buffer.concat([zstdBomb(16 * MIB), streamed]);
  const size = 16 * MIB + TEXT.length;
  const changed = Buffer.concat([large.subarray(0, -1), Buffer.from([0])]);
  await Promise.all([
    expect(unzstd(changed, size)).rejects.toThrow("damaged"),
    expect(unzstd(large, size - 1)).rejects.toMatchObject({ limit: "body" }),
    expect(unzstd(large, size).then((text) => text.slice(16 * MIB))).resolves.toBe(TEXT),
  ]);
});

test("a small body does not wait for a large one", async () => {
  const large = unzstd(zstdBomb(16 * MIB), 16 * MIB);
  await unzstd(sized);
  expect(await Promise.race([large, unzstd(sized)])).toBe("a");
  expect(await large).toHaveLength(16 * MIB);
});

test.runIf(process.platform === "linux").each([
  { options: "", want: [400, 0, true] },
  { options: "--disable-wasm-trap-handler", want: [200, 1, false] },
])("under ulimit -v, with NODE_OPTIONS=$options, zstd is answered", async ({ options, want }) => {
  const call = execCommand("deploy");
  const upstream = await startUpstream({ script: () => [call, replayOf(call)] });
  const port = await freePort();
  launch("sh", ["-c", 'ulimit -v 8000000; exec "$@"', "sh", process.execPath, PROXY], {
    CALLWARD_PORT: String(port),
    CALLWARD_UPSTREAM: upstream.url,
    CALLWARD_STORE: "memory",
    NODE_OPTIONS: options,
  });
  const proxy = clientsOf(`http://127.0.0.1:${port}`);
  await eventually(() => proxy.get("/healthz"));
  for (const padding of [0, 0, 9 * MIB]) {
    const body = JSON.stringify(classicRequest([userMessage("Deploy.")])) + " ".repeat(padding);
    const headers = { "content-encoding": "zstd" };
    const { status, events, text } = await proxy.send(zstdOf(Buffer.from(body)), { headers });
    const calls = status === 200 ? callsIn(events).length : 0;
    expect([status, calls, text.includes("--disable-wasm-trap-handler")]).toEqual(want);
  }
});
