import { expect, onTestFinished, test } from "vitest";
import { type Backend, openBackend } from "../src/doctor/backend.js";
import { CODEX } from "../src/doctor/clients.js";
import { examine } from "../src/doctor/examine.js";
import { startBackend } from "./support/callward.js";

/** Sends nothing. */
function open(url: string, isFull: boolean): Backend {
  const upstream = { url };
  const target = {
    settings: { upstream },
    upstream,
    client: CODEX,
    model: "mock",
    isCodexProvider: false,
  };
  const backend = openBackend(target, isFull);
  onTestFinished(backend.close);
  return backend;
}

test.each([
  ["http://localhost:1/v1", false, true],
  ["http://[::1]:1/v1", false, true],
  ["https://api.example/v1", false, false],
  ["https://localhost.example/v1", false, false],
  ["https://api.example/v1", true, true],
])("%s with --full %s gets the long probes: %s", (url, isFull, maySendLong) => {
  expect(open(url, isFull).maySendLong).toBe(maySendLong);
});

test("without the long probes, the context size is the server's word", async () => {
  const upstream = await startBackend({ backend: "llama.cpp", model: { contextSize: 8192 } });
  const backend = { ...open(upstream.url, false), maySendLong: false };
  const { rows } = await examine(backend, "mock", () => {});
  expect(rows.slice(-2).map((row) => row.with.text)).toEqual([
    "8,192 tokens: too few",
    "needs --full",
  ]);
  expect(Math.max(...upstream.requests.map(({ raw }) => raw.length))).toBeLessThan(4000);
});
