import { gzipSync } from "node:zlib";
import { execCommand, replayedCommand, response, streamEvents, toSse } from "@callward/fixtures";
import { expect, test } from "vitest";
import { invoke } from "./support/in-process.js";

const { request, output } = replayedCommand();
const stream = toSse(streamEvents(output));
const healthy = { text: JSON.stringify(response([execCommand("ls")])) };
const ADDRESS = "http://127.0.0.1/v1/responses?api-version=1";

const posted = (content: object, status = 200, url = ADDRESS) => ({
  request: { method: "POST", url, postData: { text: JSON.stringify(request) } },
  response: { status, content },
});
const inBase64 = (bytes: Buffer) => ({ text: bytes.toString("base64"), encoding: "base64" });
const archive = (...entries: unknown[]): string =>
  JSON.stringify({ log: { entries } }, undefined, 2);
const page = posted({ text: "<html>" }, 200, "http://127.0.0.1/login");

test("finds a repeated call in each kind of entry, and skips those that are no turns", async () => {
  const socket = {
    request: { method: "GET", url: "ws://127.0.0.1/v1/responses" },
    response: { status: 101 },
    _webSocketMessages: [
      { type: "send", opcode: 1, data: JSON.stringify({ ...request, type: "response.create" }) },
      { type: "receive", opcode: 2, data: "AAAA" },
      ...streamEvents(output).map((event) => ({
        type: "receive",
        opcode: 1,
        data: JSON.stringify(event),
      })),
    ],
  };
  const text = archive(
    page,
    posted({ text: stream }),
    posted({ text: JSON.stringify(response(output)) }),
    posted(inBase64(Buffer.from(stream))),
    posted(inBase64(gzipSync(stream))),
    socket,
    posted(healthy),
    posted({ text: '{"error":{"message":"Slow down."}}' }, 429),
  );
  for (const stdin of [text, `\uFEFF\r\n${text.replaceAll("\n", "\r\n\r\n")}\r\n`]) {
    const { code, stdout } = await invoke(["check", "--json"], { stdin });
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      findings: [2, 3, 4, 5, 6].map((entry) => ({ file: "<stdin>", entry, rule: "dedupe" })),
      errors: [],
      examined: { files: 1, requests: 7, responses: 6, calls: 11 },
      unexamined: [{ file: "<stdin>, entry 8", message: expect.stringContaining("HTTP 429") }],
    });
  }
});

test("a healthy archive is clean, and the counts say what that covers", async () => {
  expect(await invoke(["check"], { stdin: archive(page, posted(healthy)) })).toEqual({
    code: 0,
    stdout: "",
    stderr: "No findings in 1 file. Examined 1 request, 1 response and 1 call.\n",
  });
});

test.each([
  { says: "no entry of the HAR file is a request to /responses", stdin: archive(page) },
  { says: "the HAR file has no response to examine", stdin: archive(posted({}, 0)) },
  { says: 'expected "log.entries" to be an array', stdin: '{"log":{}}' },
  { says: 'entry 1: expected "request" to have', stdin: archive(null) },
  { says: "entry 1: the answer's body is neither", stdin: archive(posted({ text: "<html>" })) },
  { says: "--fix cannot rewrite a HAR file", stdin: archive(posted(healthy)), flags: ["--fix"] },
])("gives no all-clear: $says", async ({ says, stdin, flags = [] }) => {
  const run = await invoke(["check", ...flags], { stdin });
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(says) });
  expect(run.stderr).not.toContain("No findings");
});

test("an entry that was saved without its body fails the check, and the rest are examined", async () => {
  const run = await invoke(["check"], { stdin: archive(posted({}), posted({ text: stream })) });
  expect(run).toMatchObject({
    code: 2,
    stdout: expect.stringMatching(/^<stdin>, entry 2: fixed dedupe/),
    stderr: expect.stringContaining("entry 1: the answer's body was not saved"),
  });
});
