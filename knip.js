import { readdirSync, readFileSync } from "node:fs";

const runtimeDependencies = ["packages", "apps"]
  .flatMap((top) => readdirSync(top).map((name) => `${top}/${name}/package.json`))
  .map((path) => JSON.parse(readFileSync(path, "utf8")))
  .flatMap((manifest) => (manifest.private ? [] : Object.keys(manifest.dependencies ?? {})))
  .filter((name) => !name.startsWith("@callward/"));

export default {
  workspaces: {
    // The root repeats them for tools/bundle.js. A test in tools/checks compares the versions.
    ".": { ignoreDependencies: [...new Set(runtimeDependencies)] },
    // The tests find its executable by path.
    "apps/cli": {
      entry: ["test/support/stand-in-agent.js"],
      ignoreDependencies: ["@openai/codex"],
      ignoreBinaries: ["script"],
    },
    "apps/proxy": { ignoreBinaries: ["openssl"] },
    "apps/bench": {
      entry: ["src/{main,bare-pipe,heap-probe}.ts"],
      ignoreBinaries: ["nginx"],
      ignoreDependencies: ["@openai/codex"],
    },
    "tools/real": {
      entry: ["src/inside.js"],
      ignoreBinaries: ["unshare", "ip", "mount"],
    },
    "tools/programs": { ignoreBinaries: ["micromamba"] },
    "tools/eval": {
      entry: ["src/{main,inside,mcp-server}.ts"],
      ignoreBinaries: ["llama-server"],
      // The sandbox starts them by path.
      ignoreDependencies: ["@openai/codex", "callward"],
    },
    "tools/checks": {
      entry: ["samples/*"],
      // The examples in the docs import them, and the checks need them built.
      ignoreDependencies: ["callward", "fastify"],
    },
  },
};
