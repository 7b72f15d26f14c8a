// Threads of the real Codex that go on under the launcher.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { MockUpstream } from "@callward/mock-upstream";
import { expect, test } from "vitest";
import { callward, startBackend } from "../support/callward.js";
import { CODEX_SCRIPT, EXEC_ARGS, runInHome } from "../support/codex.js";
import { API_KEY, createCodexHome } from "../support/codex-home.js";
import { launch, userEnv } from "../support/launcher.js";
import { HAS_TERMINAL, onTerminal } from "../support/terminal.js";

const startVllm = () => startBackend({ backend: "vllm", model: { name: "m" } });
const idIn = (stdout: string): string => /"thread_id":"([^"]+)"/.exec(stdout)[1];
const declared = (url: string) => `model_providers.own={name="Own",base_url="${url}"}`;

/** A user whose usual provider is at `usual`, and who has another backend at `own`. */
async function setUp() {
  const [usual, own] = await Promise.all([startBackend(), startVllm()]);
  const home = await createCodexHome({ baseUrl: usual.url, provider: "built-in" });
  async function exec(flags: string[], args: string[], env?: Record<string, string>) {
    const run = await launch(home, [...flags, "--", ...EXEC_ARGS, ...args], env);
    expect(run.code, run.stderr).toBe(0);
    expect(run.stderr).toMatch(/callward: \d+ turns? \(/);
    return idIn(run.stdout);
  }
  const notes = () => {
    const folder = join(home.path, "state/callward/codex-threads");
    return readdirSync(folder).map((name) => join(folder, name));
  };
  return { usual, own, home, exec, notes };
}

function expectWentOn({ turns }: MockUpstream): void {
  expect(turns.at(-1).body.model).toBe("m");
  expect(JSON.stringify(turns.at(-1).body)).toMatch(/Walrus.*Again/);
}

type Begin = (url: string) => { flags?: string[]; args?: string[]; env?: Record<string, string> };

test.each<[string, Begin]>([
  ["--upstream", (url) => ({ flags: ["--upstream", url] })],
  ["CALLWARD_UPSTREAM", (url) => ({ env: { CALLWARD_UPSTREAM: url } })],
  ["a provider in -c", (url) => ({ args: ["-c", declared(url), "-c", "model_provider=own"] })],
  ["openai_base_url in -c", (url) => ({ args: ["-c", `openai_base_url=${url}`] })],
  ["a Codex profile", () => ({ args: ["-p", "work"] })],
  [
    "CODEX_OSS_BASE_URL",
    (url) => ({ args: ["-c", "model_provider=ollama"], env: { CODEX_OSS_BASE_URL: url } }),
  ],
])("a thread whose backend came from %s goes on there with no flag", async (_, begin) => {
  const { usual, own, home, exec } = await setUp();
  writeFileSync(join(home.path, "work.config.toml"), `model_provider="own"\n${declared(own.url)}`);
  const { flags = [], args = [], env } = begin(own.url);
  const id = await exec(flags, [...args, "-m", "m", "Walrus"], env);
  const { authorization } = own.turns.at(-1).headers;

  // Neither this variable nor an upstream in the settings draws the thread away.
  const now = { CODEX_OSS_BASE_URL: usual.url };
  expect(await exec([], ["resume", "--last", "Again"], now)).toBe(id);
  expectWentOn(own);
  const fork = await exec([], ["fork", id, "Forked"], { ...now, CALLWARD_UPSTREAM: usual.url });
  expect(fork).not.toBe(id);
  expectWentOn(own);
  expect(own.turns.map(({ headers }) => headers.authorization)).toEqual(
    Array(3).fill(authorization),
  );
  expect(usual.turns).toEqual([]);
});

test("a thread of Codex alone goes on at its provider", async () => {
  const { usual, own, home, exec } = await setUp();
  const provider = ["-c", declared(own.url)];
  const first = [...EXEC_ARGS, ...provider, "-c", "model_provider=own", "-m", "m", "Walrus"];
  // The backend refuses Codex's own request, but the thread is saved.
  const id = idIn((await runInHome(home, [CODEX_SCRIPT, ...first])).stdout);
  await exec([], [...provider, "resume", id, "Again"], { CALLWARD_UPSTREAM: usual.url });
  expectWentOn(own);
  expect(usual.turns).toEqual([]);
});

test("flags move a thread, and it stays where it was moved", async () => {
  const { own, exec } = await setUp();
  const id = await exec([], ["Walrus"]);
  await exec(["--upstream", own.url], ["resume", id, "-m", "m", "Moved"]);
  await exec([], ["resume", id, "Again"]);
  expectWentOn(own);
  expect(JSON.stringify(own.requests.map(({ headers }) => headers))).not.toContain(API_KEY);
});

test("a note holds no secret, and a key is sent only if the thread had one", async () => {
  const { own, exec, notes } = await setUp();
  const key = { CALLWARD_UPSTREAM_API_KEY: "held-secret" };
  const bare = await exec(["--upstream", own.url], ["-m", "m", "Walrus"]);
  const keyed = await exec(["--upstream", `${own.url}?sig=secret`], ["-m", "m", "Walrus"], key);
  const kept = notes().map((file) => file + readFileSync(file, "utf8"));
  expect(kept.join()).not.toMatch(new RegExp(`secret|Walrus|${bare}`));
  for (const id of [bare, keyed]) await exec([], ["resume", id, "Again"], key);
  expect(own.turns.slice(-2).map(({ headers }) => headers.authorization)).toEqual([
    undefined,
    "Bearer held-secret",
  ]);
});

test("a thread that is missing, or whose note is unreadable, starts nothing", async () => {
  const { usual, own, home, exec, notes } = await setUp();
  const id = await exec(["--upstream", own.url], ["-m", "m", "Walrus"]);
  writeFileSync(notes()[0], '{"version":2}');
  const resume = (thread: string) => launch(home, ["--", ...EXEC_ARGS, "resume", thread, "Again"]);
  expect(await Promise.all([resume("narwhal"), resume(id)])).toMatchObject([
    { code: 2, stderr: expect.stringContaining('no saved thread "narwhal"') },
    { code: 2, stderr: expect.stringContaining("cannot read it") },
  ]);
  expect(usual.requests).toEqual([]);
});

test("where threads differ, the launcher asks which one is meant", async () => {
  const { own, home, exec } = await setUp();
  await exec(["--upstream", own.url], ["-m", "m", "Walrus"]);
  await exec([], ["Narwhal"]);
  const answer = (stdin: string) =>
    callward(["codex", "resume", "--include-non-interactive"], {
      cwd: home.cwd,
      env: userEnv(home),
      stdin,
    });
  const { stderr } = await answer("2\n");
  expect(stderr).toMatch(/1 +Narwhal.*\n2 +Walrus +m /);
  expect(stderr).toContain(`requests go to ${own.url}`);
  expect(await answer("3\n")).toMatchObject({ code: 2, stderr: expect.stringContaining("1 to 2") });
});

test.runIf(HAS_TERMINAL)("/resume does not take a thread to the run's backend", async () => {
  const { usual, own, home, exec } = await setUp();
  const id = await exec(["--upstream", own.url], ["-m", "m", "Walrus"]);
  const terminal = onTerminal(
    "callward codex -- --no-alt-screen -m m Hello",
    home.cwd,
    userEnv(home),
  );
  await terminal.shown(/Worked/);
  await terminal.enter(`/resume ${id}`);
  await terminal.shown(/Walrus/);
  await terminal.enter("Again");
  await terminal.shown(/callward_other_backend|another\s*backend/);
  expect(JSON.stringify(usual.turns.map(({ body }) => body))).not.toContain("Walrus");
});
