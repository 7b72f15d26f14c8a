import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    globalSetup: "src/install.ts",
    // Each server keeps a core busy while it reads a prompt.
    fileParallelism: false,
    testTimeout: 480_000,
    reporters: "verbose",
  },
});
