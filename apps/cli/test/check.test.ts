import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import {
  assistantMessage,
  classicRequest,
  execCommand,
  fromSse,
  functionCall,
  liteRequest,
  readStory,
  replayedCommand,
  replayOf,
  response,
  streamEvents,
  toSse,
} from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import { callward, findingsOf, rulesOf } from "./support/callward.js";
import { invoke } from "./support/in-process.js";
import { zstdOf } from "./support/zstd.js";

const pretty = (value: unknown): string => JSON.stringify(value, undefined, 2);
const jsonLines = (values: readonly unknown[]): string =>
  values.map((value) => `${JSON.stringify(value)}\n`).join("");

/** A reply in each form in which people keep one, as each kind of editor saves it. */
function formsOf(output: Parameters<typeof response>[0]): Record<string, string> {
  const events = streamEvents(output);
  const forms = {
    response: JSON.stringify(response(output)),
    "pretty-response": pretty(response(output)),
    sse: toSse(events),
    lines: jsonLines(events),
    array: JSON.stringify(events),
    "pretty-array": pretty(events),
    run: events.map(pretty).join("\n"),
  };
  return Object.fromEntries(
    Object.entries(forms).flatMap(([name, text]) => [
      [name, text],
      [`${name}-windows`, `\uFEFF${text.replaceAll("\n", "\r\n")}\r\n`],
      [`${name}-blank-lines`, `\n\n${text.replaceAll("\n", "\n\n")}\n\n`],
    ]),
  );
}

const { output: replayed, intended } = replayedCommand();

describe("tells a file's kind by its content", () => {
  test("every form gives the same finding", async () => {
    const sse = Buffer.from(toSse(streamEvents(replayed)));
    const files = { ...formsOf(replayed), gzip: gzipSync(sse), zstd: zstdOf(sse) };
    const names = Object.keys(files);
    const run = await callward(["check", "--json", ...names, "-"], { files, stdin: sse });
    expect(run).toMatchObject({ code: 1, stderr: "" });
    expect(findingsOf(run.stdout)).toMatchObject(
      [...names, "<stdin>"].map((file) => ({ file, rule: "dedupe", action: "fixed" })),
    );
    const count = names.length + 1;
    expect(JSON.parse(run.stdout).examined).toEqual({
      files: count,
      requests: 0,
      responses: count,
      calls: 2 * count,
    });
  });

  test("--fix gives healthy files back byte for byte", async () => {
    const files = formsOf([assistantMessage('Grüße {"}'), execCommand("ls")]);
    const run = await callward(["check", "--fix", ...Object.keys(files)], { files });
    const joined = Object.values(files).reduce((all, text) => all.replace(/(?<!\n)$/, "\n") + text);
    expect(run).toMatchObject({ code: 0, stdout: joined });
  });

  test("a call repeated in a later response is no fault", async () => {
    const events = ["resp_1", "resp_2"].flatMap((id) =>
      streamEvents(intended).map((event) =>
        event.response ? { ...event, response: { ...event.response, id } } : event,
      ),
    );
    expect((await invoke(["check"], { stdin: jsonLines(events) })).code).toBe(0);
  });

  test("events on a named lane are guarded", async () => {
    const events = streamEvents(replayed).map((event) => ({ ...event, stream_id: "a" }));
    const { stdout } = await invoke(["check", "--json"], { stdin: jsonLines(events) });
    expect(rulesOf(stdout)).toEqual(["dedupe"]);
  });
});

describe("--fix", () => {
  test.each([
    { form: "sse", read: fromSse },
    { form: "pretty-array", read: JSON.parse },
    { form: "lines", read: (text: string) => JSON.parse(`[${text.trim().replaceAll("\n", ",")}]`) },
  ])("repairs $form in its own form", async ({ form, read }) => {
    const stdin = formsOf(replayed)[form] ?? "";
    const run = await invoke(["check", "--fix"], { stdin });
    expect(run).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("dedupe (exec_command)"),
    });
    expect(readStory(read(run.stdout))).toMatchObject(intended);
    expect(run.stdout.slice(0, 400)).toBe(stdin.slice(0, 400));
  });

  test("repairs a request for a profile, and keeps its numbers", async () => {
    const stdin = JSON.stringify(liteRequest()).replace("{", '{"seed":9007199254740993,');
    const { stdout } = await invoke(["check", "--fix", "--profile", "functions-only"], { stdin });
    expect(stdout).toContain('"seed":9007199254740993');
    expect(JSON.parse(stdout).tools).toContainEqual(
      expect.objectContaining({ type: "function", name: "exec" }),
    );
  });
});

test("the catalog comes from --request, or from a request before the reply", async () => {
  const reply = response([functionCall("functions.exec_command", { cmd: "ls" })]);
  const files = { request: classicRequest(), reply };
  const rulesFor = async (...args: string[]) =>
    rulesOf((await invoke(["check", "--json", ...args], { files })).stdout);
  expect(await rulesFor("reply")).toEqual([]);
  expect(await rulesFor("--request", "request", "reply")).toEqual(["call-name"]);
  expect(await rulesFor("request", "reply")).toEqual(["call-name"]);
});

test("the config file applies, and a hostile name stays text", async () => {
  const call = functionCall("pay\x1b[2J\u009b\u202e", {});
  const files = { reply: response([call, replayOf(call)]) };
  const config = 'side_effects = ["pay*"]\n[rules]\ndedupe = "report"';
  const text = await invoke(["check", "reply"], { files, config });
  expect(text.stdout).toContain("reply: reported dedupe (pay\\u{1b}[2J\\u{9b}\\u{202e}): ");
  const json = await invoke(["check", "--json", "reply"], { files, config });
  expect(json.stdout).toMatch(/^[\n -~]+$/);
  expect(findingsOf(json.stdout)).toMatchObject([{ tool: call.name }]);
});

test("names the cause and the place of what it cannot read, and checks the rest", async () => {
  const faults: [content: string | Uint8Array, says: string][] = [
    ["\n", ": the input is empty"],
    ["hello", ":1:1: expected a JSON object"],
    ['\uFEFF{\r\n  "input": [],\r\n  "model": gpt\r\n}', ":3:12: invalid JSON"],
    ['{"type":"a"}\n\n{"type":"b",}\n', ":3:13: invalid JSON"],
    ['{"type":"a"}\n{"type":"b', ":2:11: invalid JSON: it is cut off"],
    ['[{"type":"a"}\n{"type":"b"}]', ":1:14: invalid JSON: expected a comma"],
    ['event: a\ndata: {"type":"a"}\n\ndata: {"type":\ndata: oops}\n\n', ":5:7: invalid JSON"],
    [": only a comment\n\n", ": the event stream has no data lines"],
    ['{"type":"user"}\n{"type":"assistant"}', ":1:1: no event here is of the Responses API"],
    ['data: {"type":"tick"}\n\n', ": no event here is of Responses, Chat Completions or Messages"],
    ['{"name":"x"}', ":1:1: expected a request"],
    [`{"input":${"[".repeat(9999)}${"]".repeat(9999)}}`, ":1:1: the JSON is nested more than 256"],
    [Buffer.from('\uFEFF{"input":[]}', "utf16le"), ":1:1: this is not UTF-8 text"],
    [gzipSync('{"input":[]}').subarray(0, 15), ": the gzip data is damaged"],
    [Buffer.concat(Array(129).fill(gzipSync(Buffer.alloc(2 ** 20)))), ": the content is over"],
  ];
  const files = Object.fromEntries(faults.map(([content], at) => [`f${at}`, content]));
  const run = await invoke(["check", "gone", ...Object.keys(files), "good"], {
    files: { ...files, good: response(replayed) },
  });
  expect(run.stderr.trimEnd().split("\n")).toEqual([
    "callward: gone: no such file",
    ...faults.map(([, says], at) => expect.stringContaining(`callward: f${at}${says}`)),
    `1 finding in 1 file. Examined 0 requests, 1 response and 2 calls. Not examined: ${faults.length + 1} inputs, named above.`,
  ]);
  expect(run).toMatchObject({ code: 2, stdout: expect.stringMatching(/^good: fixed dedupe/) });
});

test("an error alone gets no all-clear", async () => {
  const run = await invoke(["check"], { stdin: '{"error":{"message":"Busy."}}' });
  expect(run).toEqual({
    code: 0,
    stdout: "",
    stderr: "callward: <stdin>: this is only an error, with no response to examine\n",
  });
});

test("a routine finding is shown, and leaves the exit code at 0", async () => {
  const call = functionCall("send_mail");
  const files = { "reply.json": response([call, replayOf(call)]) };
  const { code, stdout } = await invoke(["check", "reply.json"], { files });
  expect([code, stdout]).toEqual([0, expect.stringContaining('side_effects = ["send_mail"]')]);
});

test("a file gets the same findings whatever is named beside it", async () => {
  const failed = {
    type: "response.failed",
    response: { status: "failed", error: { message: "prompt is too long" } },
  };
  const files = { "full.sse": `data: ${JSON.stringify(failed)}\n\n` };
  const capture = fileURLToPath(new URL("samples/capture-v1", import.meta.url));
  for (const others of [[], [capture]]) {
    const { stdout } = await invoke(["check", "full.sse", ...others], { files });
    expect(stdout).toMatch(/full\.sse: fixed context-overflow/);
  }
});
