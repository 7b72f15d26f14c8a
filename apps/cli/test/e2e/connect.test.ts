// The commands that `callward serve` prints, pasted into a shell, with the real Codex CLI.
import { execFile } from "node:child_process";
import { symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { replayOf } from "@callward/fixtures";
import { describe, expect, onTestFinished, test } from "vitest";
import { folderWith, startBackend, startCallward } from "../support/callward.js";
import { ACCOUNT_ID } from "../support/chatgpt-login.js";
import { CODEX_SCRIPT, EXEC_ARGS } from "../support/codex.js";
import { API_KEY, type CodexHome, createCodexHome } from "../support/codex-home.js";
import { appendToLedger } from "../support/ledger.js";

const call = appendToLedger.byCommand("a");

async function paste(command: string, home: CodexHome, env: object) {
  const bin = folderWith();
  symlinkSync(CODEX_SCRIPT, join(bin, "codex"));
  const PATH = [bin, dirname(process.execPath), home.env.PATH].join(delimiter);
  const line = `exec ${command} ${EXEC_ARGS.join(" ")} Go </dev/null`;
  const run = promisify(execFile)("sh", ["-c", line], {
    cwd: home.cwd,
    env: { ...home.env, ...env, PATH },
  });
  onTestFinished(() => void run.child.kill());
  await run;
}

describe.skipIf(process.platform === "win32").each([
  { name: "with no token", token: {} },
  { name: "with a token", token: { CALLWARD_TOKEN: "planted-token" } },
])("$name", ({ token }) => {
  test.each([
    ["a provider of your own", "api-key", `Bearer ${API_KEY}`],
    ["no key or login", "api-key", undefined],
    ["a ChatGPT login", "chatgpt", ACCOUNT_ID],
  ] as const)(
    "the command for %s wins over the provider in the config",
    async (label, login, credential) => {
      const upstream = await startBackend({ script: [[call, replayOf(call)]] });
      const bypass = await startBackend();
      const own = { name: "Own", base_url: bypass.url, env_key: "TEST_BACKEND_KEY" };
      const config = { model_provider: "llama.cpp", model_providers: { "llama.cpp": own } };
      const home = await createCodexHome({
        baseUrl: bypass.url,
        provider: "built-in",
        login,
        config,
      });
      const serve = startCallward(["serve", "--port", "0", "--upstream", upstream.url], {
        env: { ...token, CALLWARD_CHATGPT_UPSTREAM: upstream.url },
      });
      const command = await serve.printed(new RegExp(`(?<=${label}.*:\\n).*(?=\\n)`));
      expect(command).not.toContain("planted-token");

      await paste(command.replaceAll(/\bID\b/g, "llama.cpp"), home, token);

      expect(await home.readLedger()).toEqual(["a"]);
      expect(bypass.requests).toEqual([]);
      const { authorization, "chatgpt-account-id": account } = upstream.turns[0]?.headers ?? {};
      expect(account ?? authorization).toBe(credential);
    },
  );

  test("the first command works for a Codex that is set up for Ollama", async () => {
    const upstream = await startBackend({ backend: "ollama", script: [[call, replayOf(call)]] });
    const bypass = await startBackend();
    const home = await createCodexHome({
      baseUrl: bypass.url,
      provider: "built-in",
      config: { model_provider: "ollama" },
    });
    const serve = startCallward(["serve", "--port", "0", "--upstream", upstream.url], {
      env: token,
    });
    const command = await serve.printed(/(?<=\n {2})codex .*(?=\n)/);
    await paste(`${command} -m qwen3`, home, { ...token, CODEX_OSS_BASE_URL: bypass.url });

    expect(await home.readLedger()).toEqual(["a"]);
    expect(bypass.requests).toEqual([]);
  });
});
