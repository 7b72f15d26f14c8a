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
import { API_KEY, createCodexHome } from "../support/codex-home.js";
import { appendToLedger } from "../support/ledger.js";

const call = appendToLedger.byCommand("a");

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

      const bin = folderWith();
      symlinkSync(CODEX_SCRIPT, join(bin, "codex"));
      const PATH = [bin, dirname(process.execPath), home.env.PATH].join(delimiter);
      const line = `exec ${command.replaceAll(/\bID\b/g, "llama.cpp")} ${EXEC_ARGS.join(" ")} Go </dev/null`;
      const run = promisify(execFile)("sh", ["-c", line], {
        cwd: home.cwd,
        env: { ...home.env, ...token, PATH },
      });
      onTestFinished(() => void run.child.kill());
      await run;

      expect(await home.readLedger()).toEqual(["a"]);
      expect(bypass.requests).toEqual([]);
      const { authorization, "chatgpt-account-id": account } = upstream.turns[0]?.headers ?? {};
      expect(account ?? authorization).toBe(credential);
    },
  );
});
