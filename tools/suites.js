// Vitest's settings for `npm test`, and with `--mode e2e` for the tests that start a real agent or browser.
import { availableParallelism } from "node:os";
import { resolve } from "node:path";

const root = resolve(import.meta.dirname, "..");

const E2E = [
  "apps/*/test/e2e/*.test.ts",
  "apps/*/test/*-browser.test.ts",
  "tools/eval/test/run.test.ts",
];
/** Files share a process and its modules, so a test must put back any global state that it changes. */
const QUICK = ["{apps,packages}/*/test/**/*.test.ts", "tools/{checks,eval}/test/**/*.test.ts"];
/** Node can load the built packages itself, which spares Vitest their transform. */
const BUILT = /\/(apps|packages)\/[^/]+\/dist\//;

/** No test is timed, so this only ends one that hangs. */
const TIMEOUT_MS = 180_000;

export default ({ mode }) => ({
  root,
  test: {
    ...(mode === "e2e" ? { include: E2E } : { include: QUICK, exclude: E2E, isolate: false }),
    // Many tests mostly wait for another process.
    maxWorkers: availableParallelism() + 1,
    // The bundle is what users install, and it starts in less than half the time.
    env: { TESTED_BIN: resolve(root, "dist/bin.js") },
    server: { deps: { external: [BUILT] } },
    testTimeout: TIMEOUT_MS,
    hookTimeout: TIMEOUT_MS,
    expect: { poll: { timeout: TIMEOUT_MS / 2 } },
  },
});
