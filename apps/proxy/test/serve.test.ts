// The built `callward-proxy` command, as a supervisor would run it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { assistantMessage, request } from "@callward/fixtures";
import { expect, onTestFinished, test } from "vitest";
import { clientsOf, eventually, startUpstream } from "./support/rig.js";

const BIN = fileURLToPath(new URL("../dist/bin.js", import.meta.url));

function run(variables: NodeJS.ProcessEnv, toml?: string) {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "callward-serve-")));
  if (toml) writeFileSync(join(cwd, "callward.toml"), toml);
  const env = { XDG_CONFIG_HOME: cwd, XDG_STATE_HOME: cwd, CALLWARD_PORT: "0", ...variables };
  const child = spawn(process.execPath, [BIN], { cwd, env });
  const output = { stdout: "", stderr: "" };
  child.stdout.on("data", (chunk) => (output.stdout += chunk));
  child.stderr.on("data", (chunk) => (output.stderr += chunk));
  const exited = once(child, "close").then(([code]) => code);
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
    rmSync(cwd, { recursive: true });
  });
  async function listening() {
    await eventually(() => expect(output.stdout).toContain("OPENAI_BASE_URL"));
    return /listening on (\S+)/.exec(output.stdout)?.[1] ?? "";
  }
  return { child, cwd, output, exited, listening };
}

/** A proxy that has been told to stop, while the model has yet to answer one request. */
async function draining(signal: NodeJS.Signals) {
  let answer = () => {};
  const upstream = await startUpstream({
    script: () => new Promise((resolve) => (answer = () => resolve([assistantMessage("Late.")]))),
  });
  const proxy = run({ CALLWARD_UPSTREAM: upstream.url, CALLWARD_LIMITS_DRAIN: "10m" });
  const { send, get } = clientsOf(await proxy.listening());
  const reply = send(request({ stream: true })).catch(() => undefined);
  await eventually(() => expect(upstream.turns).toHaveLength(1));
  proxy.child.kill(signal);
  await eventually(async () => expect((await get("/readyz")).status).toBe(503));
  return { ...proxy, reply, answer };
}

test("says where it listens, what it read and where traffic goes, but no secret", async () => {
  const upstream = await startUpstream({ apiKey: "sk-held" });
  const { cwd, output, listening } = run(
    { CALLWARD_UPSTREAM_API_KEY: "sk-held", CALLWARD_CONFIG: "callward.toml" },
    `upstream = "${upstream.url}"`,
  );
  const origin = await listening();

  expect((await clientsOf(origin).send(request())).status).toBe(200);
  expect(output.stdout).toContain(`base_url='${origin}/v1'`);
  expect(output.stdout).toContain(join(cwd, "callward.toml"));
  expect(output.stdout).toContain(`go to ${upstream.url}.`);
  expect(output.stdout + output.stderr).not.toContain("sk-held");
});

test("stops beside a callward.toml that is not trusted", async () => {
  const { output, exited } = run({}, 'upstream = "http://127.0.0.1:9/v1"');
  expect(await exited).toBe(2);
  expect(output.stderr).toMatch(/is not trusted.*CALLWARD_CONFIG/);
});

test.each(["SIGTERM", "SIGINT"] as const)("%s lets an open request finish", async (signal) => {
  const { answer, reply, exited } = await draining(signal);
  answer();
  expect((await reply)?.events.at(-1)?.type).toBe("response.completed");
  expect(await exited).toBe(0);
});

test("a second signal ends it at once", async () => {
  const { child, exited } = await draining("SIGTERM");
  child.kill("SIGINT");
  expect(await exited).toBe(130);
});

test("a mistake is one line and exit code 2", async () => {
  const { output, exited } = run({ CALLWARD_UPSTREAM: "nowhere" });
  expect(await exited).toBe(2);
  expect(output).toEqual({
    stdout: "",
    stderr: expect.stringMatching(/^callward: CALLWARD_UPSTREAM: expected a base URL.*\n$/),
  });
});

test("so is a taken port", async () => {
  const { url } = await startUpstream();
  const { output, exited } = run({ CALLWARD_UPSTREAM: url, CALLWARD_PORT: new URL(url).port });
  expect(await exited).toBe(2);
  expect(output.stderr).toMatch(/^callward: .*the port is taken.*\n$/);
});

test("identifies its upstream before any turn, and logs that", async () => {
  const { url } = await startUpstream({ backend: "ollama" });
  const { output } = run({ CALLWARD_UPSTREAM: url });
  await eventually(() =>
    expect(output.stderr).toContain("Ollama 0.24.0; using the ollama profile"),
  );
});
