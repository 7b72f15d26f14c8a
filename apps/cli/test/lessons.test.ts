import { functionTool, namespaceTool, request } from "@callward/fixtures";
import { expect, test } from "vitest";
import { callward, folderWith, post, startBackend, startServe } from "./support/callward.js";
import { invoke } from "./support/in-process.js";

const tools = [namespaceTool("mcp__wiki", [functionTool("find")])];
const newState = () => ({ env: { XDG_STATE_HOME: folderWith() } });

test.each(["grok-5", 'org/a[1]*(b)"\n[x]\u001b'])(
  "shows what %j taught, and why, once the proxy has stopped",
  async (model) => {
    const [upstream, state] = [await startBackend({ backend: "xai" }), newState()];
    const proxy = await startServe(upstream, [], state);
    await post(proxy.origin, request({ model, tools }));
    await proxy.stop();

    const { stdout } = await callward(["lessons"], state);
    expect(stdout).toMatch(
      /^.* on 127\.0\.0\.1:\d+\n {2}\d{4}-\d\d-\d\d {2}refusal .*`flatten-namespaces`.*\n$/,
    );
    expect(stdout).not.toContain("\u001b");
    expect(JSON.parse((await invoke(["lessons", "--json"], state)).stdout)).toMatchObject([
      { model, source: "refusal", switches: { rules: ["flatten-namespaces"] } },
    ]);
  },
);

test("--forget takes one model, one upstream or all, also from a proxy that is running", async () => {
  const state = newState();
  const upstreams = await Promise.all([0, 1].map(() => startBackend({ backend: "xai" })));
  const proxies = await Promise.all(upstreams.map((each) => startServe(each, [], state)));
  /** Which of two models on two upstreams draw a refusal. */
  async function refused(): Promise<string[]> {
    const names: string[] = [];
    for (const [at, { origin }] of proxies.entries()) {
      for (const model of ["a", "b"]) {
        const before = upstreams[at].refusals.length;
        await post(origin, request({ model, tools }), { "thread-id": "t" });
        if (upstreams[at].refusals.length > before) names.push(model + at);
      }
    }
    return names;
  }
  async function afterForgetting(...args: string[]): Promise<string[]> {
    expect((await invoke(["lessons", "--forget", ...args], state)).code).toBe(0);
    return refused();
  }
  await refused();
  expect(await refused()).toEqual([]);
  expect(await afterForgetting("--upstream", upstreams[0].url, "-m", "b")).toEqual(["b0"]);
  expect(
    await afterForgetting("--upstream", `localhost:${new URL(upstreams[1].url).port}`),
  ).toEqual(["a1", "b1"]);
  expect(await afterForgetting("-m", "other")).toEqual([]);
  expect(await afterForgetting()).toEqual(["a0", "b0", "a1", "b1"]);
});

test("--port asks a proxy that keeps its lessons in memory", async () => {
  const env = { CALLWARD_TOKEN: "token-for-tests" };
  const proxy = await startServe(await startBackend({ backend: "xai" }), ["--store", "memory"], {
    env,
  });
  await post(proxy.origin, request({ tools }), { "x-callward-token": env.CALLWARD_TOKEN });
  const args = ["lessons", "--port", new URL(proxy.origin).port];
  expect((await invoke(args, { env })).stdout).toContain("`flatten-namespaces`");
  expect(await invoke(args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("CALLWARD_TOKEN"),
  });
  await proxy.stop();
  expect(await invoke(args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`No proxy answers at ${proxy.origin}`),
  });
});

test.each([
  [[], 0, "nothing is known of any backend"],
  [["--forget", "--store", "memory"], 2, "when it is restarted"],
  [["--forget", "--port", "1"], 2, "cannot be used with"],
  [["--forget", "--upstream", ""], 2, "--upstream: expected a base URL"],
  [["--forget", "-m", " "], 2, "--model: expected a name"],
  [["--store", "redis://127.0.0.1:1"], 2, "the store is down"],
  [["--store", "dusk"], 2, "expected disk, memory"],
])("%j ends with %i", async (args, code, says) => {
  expect(await callward(["lessons", ...args])).toMatchObject({
    code,
    stdout: "",
    stderr: expect.stringContaining(says),
  });
});
