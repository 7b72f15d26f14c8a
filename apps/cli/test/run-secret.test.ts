// Who may use a launcher's proxy, seen from a program that reports what it was given.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { request } from "@callward/fixtures";
import { expect, test, vi } from "vitest";
import { callward, folderWith, startBackend, startCallward } from "./support/callward.js";

const SECRET = /callward-run-\w+/;
const WAITER = "console.log(process.env.OPENAI_BASE_URL); setInterval(() => {}, 1e6)";

async function runWith(env: Record<string, string>) {
  const upstream = await startBackend();
  const args = ["run", "--upstream", upstream.url, "--", process.execPath, "-e", WAITER];
  const given = await startCallward(args, { env }).printed(/\S+(?=\n)/);
  const statusAt = async (url: string, headers = {}): Promise<number> =>
    (await fetch(`${url}/responses`, { method: "POST", body: JSON.stringify(request()), headers }))
      .status;
  return { upstream, given, bare: `${new URL(given).origin}/v1`, statusAt };
}

test.each<Record<string, string>>([
  { CALLWARD_UPSTREAM_API_KEY: "held" },
  { CALLWARD_UPSTREAM_QUERY_SIG: "held" },
  { CALLWARD_TOKEN: "token" },
])("with %j, only the program gets in", async (env) => {
  const [{ upstream, given, bare, statusAt }, another] = await Promise.all([
    runWith(env),
    runWith(env),
  ]);
  expect(await statusAt(bare)).toBe(401);
  expect(await statusAt(given.replace(SECRET, SECRET.exec(another.given)?.[0] ?? ""))).toBe(401);
  expect(upstream.turns).toEqual([]);
  expect(await statusAt(given)).toBe(200);
  expect(JSON.stringify(upstream.requests)).not.toMatch(SECRET);
});

test("the printed address opens the status page, and spends no key", async () => {
  const upstream = await startBackend();
  const args = ["run", "--upstream", upstream.url, "--", process.execPath, "-e", WAITER];
  const { child } = startCallward(args, { env: { CALLWARD_UPSTREAM_API_KEY: "held" } });
  let said = "";
  child.stderr?.on("data", (chunk) => (said += chunk));
  await vi.waitFor(() => expect(said).toMatch(/status page is at \S+\n/), 60_000);
  const [, page = ""] = /status page is at (\S+)/.exec(said) ?? [];

  const text = await (await fetch(page)).text();
  expect(text).toContain("Waiting for a client");
  expect(text).not.toContain("Connect a client");
  expect((await fetch(new URL(page).origin)).status).toBe(401);
  const body = JSON.stringify(request());
  expect((await fetch(`${page}v1/responses`, { method: "POST", body })).status).toBe(401);
});

test("a configured token gets in too", async () => {
  const { bare, statusAt } = await runWith({ CALLWARD_TOKEN: "token" });
  expect(await statusAt(bare, { "x-callward-token": "token" })).toBe(200);
});

test("with nothing to protect, there is no secret", async () => {
  const { given, bare, statusAt } = await runWith({});
  expect([given, await statusAt(bare)]).toEqual([bare, 200]);
});

test.each(["openai", "own", "ollama"])(
  "Codex's provider %s gets the secret in a variable, and not in its arguments",
  async (provider) => {
    const { url } = await startBackend();
    const cwd = folderWith({
      codex: '#!/bin/sh\necho "$@"\nexport -p >&2\n',
      "config.toml": `model_provider = "${provider}"\nmodel_providers.own.base_url = "${url}"`,
    });
    chmodSync(join(cwd, "codex"), 0o755);
    const env = { PATH: cwd, CODEX_HOME: cwd, CALLWARD_UPSTREAM_API_KEY: "held" };
    const { stdout, stderr } = await callward(["codex", "--upstream", url], { cwd, env });
    expect(stderr).toMatch(SECRET);
    expect(stdout).toContain("-c ");
    expect(stdout).not.toMatch(SECRET);
  },
);
