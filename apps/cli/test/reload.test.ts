import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { replayedCommand } from "@callward/fixtures";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { folderWith, post, startBackend, startCallward, TIMEOUT_MS } from "./support/callward.js";

const { request, output } = replayedCommand();
const WITH_TOKENS = 'token_file = "tokens"\n';

async function serveWith(files, script = () => output) {
  const upstream = await startBackend({ script });
  const folder = folderWith(files);
  const config = join(folder, "callward.toml");
  const running = startCallward([
    "serve",
    "--port",
    "0",
    "--upstream",
    upstream.url,
    "--config",
    config,
  ]);
  const { child } = running;
  const origin = await running.printed(/http:\/\/127\.0\.0\.1:\d+(?=\s)/);
  let log = "";
  child.stderr.on("data", (chunk) => (log += chunk));
  return {
    origin,
    upstream,
    log: () => log,
    isTaken: async (token) =>
      (await post(origin, request, { "x-callward-token": token })).includes("completed"),
    async reload(changed) {
      for (const [name, text] of Object.entries(changed)) writeFileSync(join(folder, name), text);
      log = "";
      child.kill("SIGHUP");
      await vi.waitFor(() => expect(log).toMatch(/were reloaded|reload failed/), TIMEOUT_MS);
    },
  };
}

describe.skipIf(process.platform === "win32")("SIGHUP", () => {
  test("takes a new key, new tokens and new rules, and names what needs a restart", async () => {
    const toml = `${WITH_TOKENS}[upstream]\napi_key_file = "key"\n`;
    const proxy = await serveWith({ "callward.toml": toml, tokens: "one\n", key: "old\n" });
    await proxy.reload({
      "callward.toml": `dry_run = true\nlog_level = "debug"\n${toml}`,
      tokens: "\uFEFFtwo \r\n\r\nthree\r\n",
      key: "new\n",
    });
    await vi.waitFor(() => expect(proxy.log()).toContain("A restart is needed for: log_level."));
    expect(await Promise.all(["one", "two", "three", ""].map(proxy.isTaken))).toEqual([
      false,
      true,
      true,
      false,
    ]);
    expect(proxy.upstream.requests.at(-1).headers.authorization).toBe("Bearer new");
    const answer = await post(proxy.origin, request, { "x-callward-token": "two" });
    for (const { call_id } of output) expect(answer).toContain(call_id);
  });

  test.each([
    { cause: "expected lines", changed: { tokens: "\n" } },
    { cause: "last client token", changed: { "callward.toml": "" } },
    {
      cause: "profile",
      changed: { "callward.toml": `${WITH_TOKENS}profile = "none"`, tokens: "two" },
    },
  ])("keeps the old settings, and says why: $cause", async ({ cause, changed }) => {
    const proxy = await serveWith({ "callward.toml": WITH_TOKENS, tokens: "one" });
    await proxy.reload(changed);
    expect(proxy.log()).toMatch(new RegExp(`old settings stay.*${cause}`));
    expect(await Promise.all(["one", "two"].map(proxy.isTaken))).toEqual([true, false]);
  });

  const refusing = (reason: string) =>
    `{ id: "house", summary: "No.", inspect: () => ({ action: "refuse", reason: ${reason} }) }`;

  test.each([
    ["rules.mjs", "export default"],
    ["rules.cjs", "module.exports ="],
  ])("runs %s again once it has changed, unless it is broken", async (file, exported) => {
    const proxy = await serveWith({
      "callward.toml": `rule_module = "${file}"`,
      [file]: `${exported} ${refusing('"Old rule."')}`,
    });
    await proxy.reload({ [file]: `${exported} ${refusing('"New rule."')}` });
    expect(proxy.log()).not.toContain("restart");
    await proxy.reload({ [file]: `${exported} {` });
    expect(proxy.log()).toMatch(/old settings stay.*cannot be loaded/);
    expect(await post(proxy.origin, request)).toContain("New rule.");
  });

  test("says that what a rule module imports needs a restart", async () => {
    const proxy = await serveWith({
      "callward.toml": 'rule_module = "rules.mjs"',
      "rules.mjs": `import reason from "./reason.mjs"; export default ${refusing("reason")}`,
      "reason.mjs": 'export default "Old rule."',
    });
    await proxy.reload({ "reason.mjs": 'export default "New rule."' });
    await vi.waitFor(() => expect(proxy.log()).toMatch(/restart is needed.*rule_module imports/));
  });

  test("closes a removed token's WebSocket when its origin is no longer allowed either", async () => {
    const toml = `${WITH_TOKENS}allowed_hosts = ["team.test"]`;
    const proxy = await serveWith({ "callward.toml": toml, tokens: "one" });
    const socket = new WebSocket(`${proxy.origin.replace("http", "ws")}/v1/responses`, {
      headers: { "x-callward-token": "one", host: "team.test", origin: "http://team.test" },
    });
    onTestFinished(() => socket.terminate());
    await once(socket, "open");
    const closed = once(socket, "close");
    await proxy.reload({ "callward.toml": WITH_TOKENS, tokens: "two" });
    expect((await closed)[0]).toBe(1008);
  });

  test("closes a removed token's WebSocket after its response, and leaves the others", async () => {
    let answer;
    const held = new Promise((resolve) => (answer = () => resolve(output)));
    const script = vi.fn(() => held);
    const proxy = await serveWith({ "callward.toml": WITH_TOKENS, tokens: "one\ntwo" }, script);
    const [removed, kept] = await Promise.all(
      ["one", "two"].map(async (token) => {
        const url = `${proxy.origin.replace("http", "ws")}/v1/responses`;
        const socket = new WebSocket(url, { headers: { "x-callward-token": token } });
        onTestFinished(() => socket.terminate());
        await once(socket, "open");
        return socket;
      }),
    );
    const types = [];
    removed.on("message", (message) => types.push(JSON.parse(message).type));
    const closed = once(removed, "close");
    const create = JSON.stringify({ ...request, type: "response.create" });
    removed.send(create);
    await vi.waitFor(() => expect(script).toHaveBeenCalled(), TIMEOUT_MS);

    await proxy.reload({ tokens: "two" });
    removed.send(create);
    answer();
    expect((await closed)[0]).toBe(1008);
    expect(types.at(-1)).toBe("response.completed");
    expect(script).toHaveBeenCalledTimes(1);
    kept.send(create);
    await vi.waitFor(() => expect(script).toHaveBeenCalledTimes(2), TIMEOUT_MS);
  });
});
