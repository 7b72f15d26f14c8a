// `callward run` with a program that has a client and a key for each vendor.
import { expect, test } from "vitest";
import { invoke } from "./support/in-process.js";
import { NO_VENDORS, startRecorder } from "./support/recorder.js";

const CLIENTS = `
  const { OPENAI_BASE_URL, ANTHROPIC_BASE_URL } = process.env;
  const body = JSON.stringify({ model: "tiny", messages: [{ role: "user", content: "Hello." }] });
  const post = (url, headers) => fetch(url, { method: "POST", body, headers }).then((r) => r.text());
  const anthropic = { "x-api-key": "sk-ant-dummy", "anthropic-version": "2023-06-01" };
  await post(OPENAI_BASE_URL + "/chat/completions", { authorization: "Bearer dummy" });
  await post(ANTHROPIC_BASE_URL + "/v1/messages", anthropic);
  await post(ANTHROPIC_BASE_URL + "/v1/files", anthropic);
`;
const CHAT = "/v1/chat/completions Bearer dummy";
const KEYED = ["/v1/messages sk-ant-dummy", "/v1/files sk-ant-dummy"];

const run = (flags: string[], env: Record<string, string>, files = {}, script = CLIENTS) =>
  invoke(["run", "--profile", "openai", ...flags, "--", process.execPath, "agent.mjs"], {
    env: { ...NO_VENDORS, ...env },
    files: { "agent.mjs": script, ...files },
  });

test("each API goes to the backend of its variable, and is guarded", async () => {
  const [openai, anthropic] = await Promise.all([startRecorder(), startRecorder()]);
  const env = { OPENAI_BASE_URL: openai.url, ANTHROPIC_BASE_URL: anthropic.origin };
  const { stderr } = await run([], env);
  expect([openai.posts, anthropic.posts]).toEqual([[CHAT], KEYED]);
  expect(stderr).toContain("2 turns (2 completed)");
});

test("a key that is held for the upstream stays there", async () => {
  const [openai, anthropic] = await Promise.all([startRecorder(), startRecorder()]);
  const env = { ANTHROPIC_BASE_URL: anthropic.origin, CALLWARD_UPSTREAM_API_KEY: "held" };
  await run(["--upstream", openai.url], env);
  expect([openai.posts, anthropic.posts]).toEqual([["/v1/chat/completions Bearer held"], KEYED]);
});

test("--upstream alone serves both APIs, and gets no key of Anthropic's", async () => {
  const upstream = await startRecorder();
  await run(["--upstream", upstream.url], {});
  expect(upstream.posts).toEqual([CHAT, "/v1/messages", "/v1/files"]);
});

test("it gets that key if the program's .env names it too", async () => {
  const upstream = await startRecorder();
  await run(["--upstream", upstream.url], {}, { ".env": `ANTHROPIC_BASE_URL=${upstream.origin}` });
  expect(upstream.posts).toEqual([CHAT, ...KEYED]);
});

const IDLE = 'console.log("ran")';

test.each([[[]], [["--upstream", "http://127.0.0.1:9/v1"]]])(
  "another base URL in .env stops the run, with the flags %j",
  async (flags) => {
    const files = { ".env": "\uFEFFANTHROPIC_BASE_URL=http://127.0.0.1:9/planted\r\n" };
    const { code, stdout, stderr } = await run(flags, {}, files, IDLE);
    expect([code, stdout]).toEqual([2, ""]);
    expect(stderr).toMatch(/ANTHROPIC_BASE_URL in .* names another backend/);
    expect(stderr).not.toContain("planted");
  },
);

test.each([
  ["Anthropic's own URL", "https://api.anthropic.com", {}],
  ["a variable over it", "http://127.0.0.1:9/a", { ANTHROPIC_BASE_URL: "http://127.0.0.1:9/b" }],
])("the program runs beside a .env with %s", async (_, url, env) => {
  const files = { ".env": `ANTHROPIC_BASE_URL=${url}` };
  expect(await run([], env, files, IDLE)).toMatchObject({ code: 0, stdout: "ran\n" });
});

test("a bad ANTHROPIC_BASE_URL is misuse", async () => {
  expect(await run([], { ANTHROPIC_BASE_URL: "nowhere" }, {}, IDLE)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("ANTHROPIC_BASE_URL: expected a base URL"),
  });
});
