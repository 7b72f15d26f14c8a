// Vitest's settings for `npm test`, and with `--mode e2e` for the tests that start a real agent or browser.
import { availableParallelism } from "node:os";
import { resolve } from "node:path";

const root = resolve(import.meta.dirname, "..");

const E2E = ["apps/*/test/e2e/*.test.ts", "apps/*/test/*-browser.test.ts"];
/** These keep no global state, or run the product in another process, so files can share their modules. */
const SHARED = ["packages/*/test/**/*.test.ts", "apps/cli/test/*.test.ts"];
const ISOLATED = ["apps/proxy/test/*.test.ts", "tools/{checks,eval}/test/**/*.test.ts"];

/** No test is timed, so this only ends one that hangs. */
const TIMEOUT_MS = 180_000;

const project = (test) => ({
  root,
  test: {
    // The bundle is what users install, and it starts in less than half the time.
    env: { TESTED_BIN: resolve(root, "dist/bin.js") },
    testTimeout: TIMEOUT_MS,
    hookTimeout: TIMEOUT_MS,
    expect: { poll: { timeout: TIMEOUT_MS / 2 } },
    ...test,
  },
});

export default ({ mode }) => ({
  root,
  test: {
    // Many tests mostly wait for another process.
    maxWorkers: availableParallelism() + 1,
    projects:
      mode === "e2e"
        ? [project({ name: "e2e", include: E2E })]
        : [
            project({ name: "isolated", include: ISOLATED, exclude: E2E }),
            project({ name: "shared", include: SHARED, isolate: false }),
          ],
  },
});
