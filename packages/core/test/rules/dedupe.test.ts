import {
  applyPatch,
  codexTools,
  customCall,
  execCommand,
  execScript,
  functionCall,
  functionTool,
  parallelCall,
  replayOf,
  request,
  response,
  streamEvents,
  type Item,
} from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import { createGuard } from "../../src/index.js";
import { declare } from "../support/declare.js";
import { deliver, doneItems, expectUntouched, fixes, open, stream } from "../support/reply.js";

const push = execCommand("git push");
const read = functionCall("view_image", { path: "a.png" });
const stdin = (args: string) => functionCall("write_stdin", args);
const agent = (name: string, args: object, namespace = "multi_agent_v1") =>
  functionCall(name, args, { namespace });
const twice = (call: Item): [Item, Item] => [call, replayOf(call)];
const shell = (timeout_ms: number): Item => ({
  type: "shell_call",
  call_id: `call_${timeout_ms}`,
  action: { commands: ["make"], timeout_ms },
});
const click: Item = { type: "computer_call", call_id: "call_click", action: { type: "click" } };

test.each<[string, Item, Item]>([
  ["a command", ...twice(push)],
  ["a patch", ...twice(applyPatch("a", "b"))],
  ["a code-mode script", ...twice(execScript("make"))],
  [
    "a script with another pragma",
    customCall("exec", "f()"),
    customCall("exec", '// @exec: {"yield_time_ms":1}\nf()'),
  ],
  [
    "other volatile arguments",
    execCommand("a", { yield_time_ms: 5000 }),
    execCommand("a", { yield_time_ms: 6000, justification: "x" }),
  ],
  [
    "other key order, spacing and escapes",
    stdin('{"session_id":1,"chars":"é"}'),
    stdin('{ "chars": "\\u00e9", "session_id": 1 }'),
  ],
  [
    "12.0 after 12, at depth",
    execCommand("a", { env: { n: 12, m: 1 } }),
    functionCall("exec_command", '{"cmd":"a","env":{"m":1,"n":12.0}}'),
  ],
  ["the default namespace spelled out", push, replayOf(push, { namespace: "functions" })],
  [
    "reordered targets of mixed types",
    agent("wait_agent", { targets: [1, "a", {}] }),
    agent("wait_agent", { targets: [{}, 1, "a"] }),
  ],
  ["a message to an agent", ...twice(agent("send_message", { message: "go" }, "collaboration"))],
  ["arguments that are not JSON", ...twice(stdin('{"chars":"y'))],
  ["a built-in shell call", shell(1), shell(2)],
  ["a read under the same call_id", read, read],
  ["a computer call under the same call_id", click, click],
])("hides the repeat: %s", (_, first, second) => {
  const { output, findings } = deliver([first, second], { request: request() });
  expect(output).toMatchObject([first]);
  expect(fixes(findings)).toEqual(["dedupe"]);
});

test.each<[string, Item, Item]>([
  ["a read", ...twice(read)],
  ["another directory", push, execCommand("git push", { workdir: "/srv" })],
  ["a poll", ...twice(stdin('{"session_id":1,"chars":""}'))],
  ["a poll without chars", ...twice(stdin('{"session_id":1}'))],
  ["a fan-out", ...twice(agent("spawn_agent", { message: "go" }))],
  ["an MCP tool with a listed name", ...twice(agent("exec_command", { cmd: "a" }, "mcp__box"))],
  ["a computer call", ...twice(click)],
  [
    "a program's call",
    ...twice(execCommand("a", {}, { caller: { type: "program", caller_id: "p" } })),
  ],
  [
    "integers that differ beyond 2^53",
    stdin('{"session_id":9007199254740992,"chars":"q"}'),
    stdin('{"session_id":9007199254740993,"chars":"q"}'),
  ],
])("keeps both: %s", (_, first, second) => expectUntouched([first, second]));

test("the list can grow and shrink", () => {
  const mail = (trace: number) => agent("send_mail", { to: "a", trace }, "mcp__post");
  const sideEffects = [{ tool: "mcp__post__send_*", volatile: ["trace"] }];
  expect(deliver([mail(1), mail(2)], { sideEffects }).output).toHaveLength(1);
  expectUntouched([mail(1), mail(2)], { sideEffects: ["send_*"] });
  expectUntouched(twice(push), { repeatable: ["exec_command"] });
});

describe("in a declared wrapper", () => {
  const setup = {
    request: request({ tools: [...codexTools(), functionTool("multi_tool_use.parallel")] }),
  };
  test.each<[string, Item[], Item[]]>([
    [
      "a repeat within it",
      [parallelCall([push, read, push, read])],
      [parallelCall([push, read, read])],
    ],
    [
      "a repeat of a top-level call",
      [push, parallelCall([push, read])],
      [push, parallelCall([read])],
    ],
    ["a top-level repeat of its call", [parallelCall([push]), push], [parallelCall([push])]],
    ["the wrapper itself, if left empty", [push, parallelCall([push])], [push]],
  ])("removes %s", (_, sent, wanted) => {
    const payloads = (items: Item[]) => items.map((item) => item.arguments);
    expect(payloads(deliver(sent, setup).output)).toEqual(payloads(wanted));
  });
});

describe("a repeat is hidden only if nothing could have changed its result", () => {
  const write = (path: string) => functionCall("write", { path, content: "x" });
  const tools = [...codexTools(), declare("write", { path: "string", content: "string" })];
  const setup = { request: request({ tools }) };
  /** A capital letter is a command, `n` and `y` are keystrokes, and `/path` writes a file. */
  function callFor(word: string): Item {
    if (word.includes("+")) return parallelCall(word.split("+").map(callFor));
    if (word.startsWith("/")) return write(word.slice(1));
    if (word.startsWith("patch:")) return applyPatch(word.slice(6), "x");
    if (/^[ny]/.test(word)) {
      return functionCall("write_stdin", { session_id: word.length, chars: word[0] });
    }
    return word === "read"
      ? read
      : word === "mcp"
        ? agent("save", {}, "mcp__db")
        : execCommand(word);
  }
  const callsFor = (words: string) =>
    words
      .split(" ")
      .map((word, at) => ({ ...callFor(word), id: `fc_${at}`, call_id: `call_${at}` }));
  const payloads = (items: readonly Item[]) => items.map((item) => item.arguments ?? item.input);

  test.each([
    ["A B A", "A B A"],
    ["A B A C", "A B A C"],
    ["A B A B", "A B"],
    ["A B A B A", "A B"],
    ["A B A B A B C", "A B C"],
    ["A B C A B", "A B C A B"],
    ["A B B C A B B C", "A B C"],
    ["A B A C A B A C", "A B A C"],
    ["C A B A B", "C A B"],
    ["A read A", "A read"],
    ["A mcp A", "A mcp A"],
    ["mcp A mcp A", "mcp A mcp"],
    ["A+B B+A", "A B"],
    ["A+B A+C", "A B C"],
    ["A+B C A", "A B C A"],
    ["/a /b /a", "/a /b"],
    ["/x/a /y/a /x/a", "/x/a /y/a"],
    ["/a A /a", "/a A /a"],
    ["/src/a /./a /src/a", "/src/a /./a /src/a"],
    ["patch:a patch:b patch:a", "patch:a patch:b"],
    ["patch:a /a patch:a", "patch:a /a patch:a"],
    ["n n y", "n n y"],
    ["y n n", "y n"],
    ["n n yy", "n yy"],
  ])("%s runs as %s", (sent, wanted) => {
    expect(payloads(deliver(callsFor(sent), setup).output)).toEqual(payloads(callsFor(wanted)));
  });

  test("a replayed run is delivered once, wherever the stream is cut", () => {
    const events = streamEvents(callsFor("A B A B"));
    for (let cut = 0; cut <= events.length; cut++) {
      expect(doneItems(stream(events.slice(0, cut)).events).length).toBeLessThanOrEqual(2);
    }
  });

  test("a dry run reports a replayed run, and holds nothing back", () => {
    const { reply, findings } = open({ dryRun: true });
    for (const event of streamEvents(callsFor("A B A B"))) {
      expect(reply.push(event)).toEqual([event]);
    }
    expect(findings.map(({ rule }) => rule)).toEqual(["dedupe", "dedupe"]);
  });

  test.each([
    ["A B A B", 2],
    ["A B A C", 4],
  ])("a resumed stream of %s gives %d calls", (words, count) => {
    const events = streamEvents(callsFor(words));
    for (let cut = 1; cut < events.length; cut++) {
      const first = stream(events.slice(0, cut), { request: request({ background: true }) });
      const seen = first.events.at(-1)?.sequence_number ?? -1;
      const reply = createGuard().reopen({ carry: first.reply.carry() });
      const rest = events.slice(seen + 1).flatMap((event) => reply.push(event));
      expect(doneItems([...first.events, ...rest])).toHaveLength(count);
    }
  });
});

test("any number of reads may lie between a call and its replay", { timeout: 60_000 }, () => {
  const reads = Array.from({ length: 1100 }, (_, at) =>
    functionCall("view_image", { path: `${at}` }),
  );
  expect(open().reply.respond(response([push, ...reads, replayOf(push)])).output).toHaveLength(
    1101,
  );
});

test("a finding names the tool and nothing of the call", () => {
  expect(deliver(twice(push)).findings).toEqual([
    {
      rule: "dedupe",
      action: "fixed",
      tool: "exec_command",
      message: "The call repeats a side effect from earlier in the response; it was hidden.",
    },
  ]);
});
