import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { installAgent } from "@callward/programs";
import { startLlamaServer } from "../src/llama-server.js";
import { called } from "../src/model/script.js";
import { startOllama } from "../src/ollama.js";
import { launchAgent } from "../src/sandbox.js";
import { MODEL } from "../src/server.js";

const TASK = "Fill in the ledger.";
const HOUSE_RULE = "Keep every entry short.";
const command = "echo command >> ledger.txt; expr 6000 + 42";

const AGENTS = [
  {
    agent: "pi",
    shell: "bash",
    args: ["--provider", "local", "--model", MODEL],
    // With `reasoning`, pi sends its instructions as a developer message.
    files: (baseUrl: string) => ({
      ".pi/agent/models.json": {
        providers: {
          local: {
            baseUrl,
            api: "openai-completions",
            apiKey: "dummy-key",
            models: [{ id: MODEL, reasoning: true }],
          },
        },
      },
    }),
  },
  {
    agent: "claude",
    shell: "Bash",
    args: ["--model", MODEL, "--allowedTools", "Bash"],
    files: (url: string) => ({
      ".claude/settings.json": {
        env: { ANTHROPIC_BASE_URL: new URL(url).origin, ANTHROPIC_AUTH_TOKEN: "dummy-key" },
      },
    }),
  },
] as const;

// With no time limit, since the first run downloads them.
beforeAll(() => AGENTS.forEach(({ agent }) => installAgent(agent)), 0);

describe.each([
  { name: "llama-server", start: startLlamaServer },
  { name: "Ollama", start: startOllama },
])("on $name", ({ start }) => {
  test.for(AGENTS)(
    "callward $agent finds the server, and the agent runs a command once",
    async ({ agent, shell, args, files }) => {
      const script = [
        { when: TASK, call: { name: shell, args: { command } } },
        { when: called(shell), say: "The ledger is full." },
      ];
      const server = await start({ script });
      const { code, output, home } = await launchAgent(agent, {
        server,
        files: files(server.url),
        args: ["--", ...args, "--append-system-prompt", HOUSE_RULE, "-p", TASK],
      });

      expect(code, output).toBe(0);
      expect(output).toMatch(/The ledger is full\..*2 turns \(2 completed\)/s);
      expect(readFileSync(join(home, "ledger.txt"), "utf8")).toBe("command\n");
      const prompt = await server.lastPrompt();
      expect([HOUSE_RULE, "6042"].filter((text) => !prompt.includes(text))).toEqual([]);
    },
  );
});
