// Vitest's settings for `npm test`, and with `--mode e2e` for the tests that start a real agent or browser.
import { availableParallelism } from "node:os";
import { resolve } from "node:path";

const E2E = ["apps/*/test/e2e/*.test.ts", "apps/*/test/*-browser.test.ts"];
const ALL = ["{packages,apps}/*/test/**/*.test.ts", "tools/{checks,eval}/test/**/*.test.ts"];

/** No test is timed, so this only ends one that hangs. */
const TIMEOUT_MS = 180_000;

const root = resolve(import.meta.dirname, "..");

export default ({ mode }) => ({
  root,
  test: {
    // The bundle is what users install, and it starts in less than half the time.
    env: { TESTED_BIN: resolve(root, "dist/bin.js") },
    ...(mode === "e2e" ? { include: E2E } : { include: ALL, exclude: E2E }),
    // Many tests mostly wait for another process.
    maxWorkers: availableParallelism() + 1,
    testTimeout: TIMEOUT_MS,
    hookTimeout: TIMEOUT_MS,
    expect: { poll: { timeout: TIMEOUT_MS / 2 } },
  },
});
