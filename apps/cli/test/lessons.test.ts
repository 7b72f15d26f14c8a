import { functionTool, namespaceTool, request } from "@callward/fixtures";
import { expect, test, vi } from "vitest";
import { callward, post, startBackend, startServe, TIMEOUT_MS } from "./support/callward.js";

vi.setConfig({ testTimeout: TIMEOUT_MS });

const tools = [namespaceTool("mcp__wiki", [functionTool("find")])];

test.each(["grok-5", 'org/a[1]*(b)"\n[x]\u001b'])(
  "the printed profile spares %j its refusal, and no other model",
  async (model) => {
    const upstream = await startBackend({ backend: "xai" });
    const env = { CALLWARD_TOKEN: "token-for-tests" };
    const attempts = () => upstream.requests.filter(({ method }) => method === "POST");
    const first = await startServe(upstream, [], { env });
    await post(first.origin, request({ model, tools }), { "x-callward-token": env.CALLWARD_TOKEN });
    expect(attempts()).toHaveLength(2);

    const args = ["lessons", "--port", new URL(first.origin).port];
    const listed = await callward(args, { env });
    expect(listed.stdout).toMatch(/^# .* on 127\.0\.0\.1:\d+: .*`flatten-namespaces`/m);
    expect(listed.stdout).not.toContain("\u001b");
    expect(JSON.parse((await callward([...args, "--json"], { env })).stdout)).toMatchObject([
      { model, switches: { rules: ["flatten-namespaces"] } },
    ]);
    expect(await callward(args)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("CALLWARD_TOKEN"),
    });

    const second = await startServe(upstream, [], {
      config: listed.stdout,
    });
    await post(second.origin, request({ model, tools }));
    expect(attempts()).toHaveLength(3);
    await post(second.origin, request({ model: "org/a1b", tools }));
    expect(attempts()).toHaveLength(5);
  },
);

test("with nothing learned it prints nothing, and with no proxy it says where it looked", async () => {
  const proxy = await startServe(await startBackend());
  const args = ["lessons", "--port", new URL(proxy.origin).port];
  expect(await callward(args)).toMatchObject({ code: 0, stdout: "" });
  await proxy.stop();
  expect(await callward(args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`No proxy answers at ${proxy.origin}`),
  });
});

test("a launcher ends with the lesson, and the profile that keeps it", async () => {
  const upstream = await startBackend({ backend: "xai" });
  const body = JSON.stringify(JSON.stringify(request({ model: "grok-5", tools })));
  const script = `fetch(process.env.OPENAI_BASE_URL + "/responses", { method: "POST", body: ${body} }).then((r) => r.text())`;
  const args = ["run", "--upstream", upstream.url, "--", process.execPath, "-e", script];
  const { stderr } = await callward(args);
  expect(stderr).toMatch(
    /1× fixed learn: .*\[\[profiles\]\]\nname = "learned-grok-5"\nmodels = \[ "grok-5" \]/s,
  );
});
