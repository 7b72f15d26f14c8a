// For each parser: how to make an input, and what must hold for any input.
import assert from "node:assert/strict";
import { join } from "node:path";
import { createStreamDecoder } from "@callward/chat";
import { createGuard, type Finding, parseJson } from "@callward/core";
import { asList, asObject, readError } from "@callward/core/internal";
import { DEFAULT_LIMITS, RequestError } from "@callward/exchange";
import { guardedFetch } from "@callward/fetch";
import { assistantMessage, readStory, response, streamEvents } from "@callward/fixtures";
import { createFrameSplitter, FrameTooLargeError } from "@callward/sse";
import { root } from "../support/workspace.js";
import { isJson, mutateBytes, mutateText, parsed, type Random, rechunk } from "./mutate.js";
import * as seeds from "./seeds.js";

interface Target {
  readonly make: (random: Random) => string | Buffer;
  /** Throws on a fault. Says whether the input got far enough to give a result. */
  readonly check: (input: string | Buffer, random: Random) => boolean | Promise<boolean>;
}

/** Some parsers are exported by no package. */
const built = (path: string) => import(join(root, `${path}.js`));
const { outline } = await built("packages/core/dist/json/outline");
const { readRefusal } = await built("packages/core/dist/refusals/read-refusal");
const { checkFile } = await built("apps/cli/dist/check/file");
const { LooseFiles } = await built("apps/cli/dist/check/loose-files");
const { Replay } = await built("apps/cli/dist/check/replay");
const { Report } = await built("apps/cli/dist/check/report");
const { InputError } = await built("apps/cli/dist/input/error");

const mutantOf =
  (texts: readonly string[]) =>
  (random: Random): string =>
    mutateText(random, random.pick(texts), texts);

/** The transports let no deeper JSON through to a parser. */
function withinDepth(text: string): unknown {
  try {
    return parseJson(text, { maxDepth: DEFAULT_LIMITS.depth });
  } catch {
    return undefined;
  }
}

/** The guard catches what a rule throws, and only a finding shows it. */
const noneSkipped = (findings: readonly Finding[]): void =>
  assert.deepEqual(
    findings.filter(({ action }) => action === "skipped"),
    [],
  );

const callsIn = (output: unknown) =>
  asList(output)
    .map((item) => asObject(item) ?? {})
    .filter(({ call_id }) => call_id !== undefined);

// The properties in packages/sse have valid UTF-8 and no limit.
const sse: Target = {
  make: (random) => mutateBytes(random, random.pick(seeds.STREAMS), seeds.STREAMS),
  check(input, random) {
    const bytes = Buffer.from(input);
    function split(chunks: Uint8Array[], maxFrameBytes?: number) {
      const splitter = createFrameSplitter({ maxFrameBytes });
      const frames = [];
      try {
        for (const chunk of chunks) frames.push(...splitter.push(chunk));
        frames.push(...splitter.end());
      } catch (error) {
        if (!(error instanceof FrameTooLargeError)) throw error;
      }
      return frames.map(({ raw, event, data, id }) => ({ raw: Buffer.from(raw), event, data, id }));
    }
    const frames = split([bytes]);
    assert.deepEqual(Buffer.concat(frames.map(({ raw }) => raw)), bytes);
    const limit = 1 + random.below(400);
    const tooLarge = frames.findIndex(({ raw }) => raw.length > limit);
    const expected = tooLarge < 0 ? frames : frames.slice(0, tooLarge);
    assert.deepEqual(split(rechunk(random, bytes), limit), expected);
    return frames.some(({ data }) => data);
  },
};

const jsonOutline: Target = {
  // A swap of values prints the JSON again, with no blanks.
  make: (random) =>
    mutantOf(seeds.DOCUMENTS)(random).replace(/[,:\]}]/g, (mark) =>
      random.below(8) === 0 ? random.pick([" ", "\t", "\r\n"]) + mark : mark,
    ),
  check(input) {
    const text = String(input);
    const whole = withinDepth(text);
    if (whole === undefined) return false;
    function compare(node: ReturnType<typeof outline>, value: unknown): void {
      const own = text.slice(node.start, node.end);
      assert.equal(own, own.trim());
      assert.deepEqual(JSON.parse(own), value);
      const parts = new Map(typeof value === "object" && value ? Object.entries(value) : []);
      const places = new Map(node.members ?? Object.entries(node.elements ?? []));
      assert.deepEqual(new Set(places.keys()), new Set(parts.keys()));
      for (const [key, part] of parts) compare(places.get(key), part);
    }
    compare(outline(text), whole);
    return true;
  },
};

const chatChunks: Target = {
  make: mutantOf(seeds.CHATS),
  check(input, random) {
    const chunks = asList(withinDepth(String(input)));
    const isDone = random.below(4) > 0;
    function decode(all: readonly unknown[]) {
      const decoder = createStreamDecoder({ id: "1" });
      const events = [...all.flatMap((each) => decoder.push(each)), ...decoder.end({ isDone })];
      const { status, output } = asObject(events.at(-1)?.response) ?? {};
      if (status === "in_progress" || output === undefined) {
        assert.deepEqual(callsIn(events.map(({ item }) => item)), []);
        return [];
      }
      // A `call_id` that the backend gave twice is left to the rules.
      const ids = callsIn(output).map(({ call_id }) => call_id);
      if (new Set(ids).size === ids.length) assert.deepEqual(readStory(events), output);
      if (status !== "completed") assert.deepEqual(callsIn(output), []);
      return asList(output);
    }
    const output = decode(chunks);
    for (const { name } of callsIn(output)) {
      // A call that came with no name keeps none, for the guard's rules to judge.
      assert(name === "" || JSON.stringify(chunks).includes(`"name":${JSON.stringify(name)}`));
    }

    const content = mutateText(random, "\n<think>a < b</think>\n\nSo.", ["<think>", "</think> "]);
    const said = (pieces: string[]) =>
      decode(["", ...pieces].map((each) => ({ choices: [{ delta: { content: each } }] })));
    assert.deepEqual(said(rechunk(random, content)), said([content]));
    return output.length > 0;
  },
};

const guard = createGuard({ rules: { "text-calls": "fix" } });

const textCalls: Target = {
  make(random) {
    const blocks = [random.pick(seeds.MARKUP), random.pick(["", "", random.pick(seeds.MARKUP)])];
    const text = random.pick(seeds.PROSE) + blocks.join("\n");
    return mutateText(random, text, [...seeds.MARKUP, ...seeds.PROSE]);
  },
  check(input, random) {
    const text = String(input);
    const findings: Finding[] = [];
    const open = () =>
      guard.open(seeds.REQUEST, { onFinding: (each) => findings.push(each) }).reply;
    const sent = response([assistantMessage(text)]);
    const { output } = open().respond(sent);
    const calls = callsIn(output);
    for (const { name, arguments: args } of calls) {
      assert(name === "run" && text.includes(name), `invented: ${String(name)}`);
      assert(isJson(String(args)));
    }
    if (calls.length === 0) assert.deepEqual(output, sent.output);

    const reply = open();
    const events = streamEvents(sent, { deltaLength: text.length + 1 })
      .flatMap((event) =>
        event.type === "response.output_text.delta"
          ? rechunk(random, text).map((delta) => ({ ...event, delta }))
          : event,
      )
      .flatMap((event) => reply.push(event));
    assert.deepEqual(readStory(events), output);
    noneSkipped(findings);
    return calls.length > 0;
  },
};

const refusals: Target = {
  make: mutantOf(seeds.REFUSALS),
  async check(input, random) {
    const text = String(input);
    const refusal = { status: random.pick([400, 400, 404, 422, 500]), body: parsed(text) ?? text };
    const error = readError(refusal.body);
    if (error) {
      assert(error.message.trim() && error.params.every((each) => typeof each === "string"));
    }
    const reading = readRefusal(refusal);
    const findings: Finding[] = [];
    const exchange = guard.open(seeds.REQUEST, { onFinding: (each) => findings.push(each) });
    exchange.refused(refusal);
    exchange.reply.refuse(refusal.body);
    noneSkipped(findings);
    for (const { name } of callsIn(exchange.request.input)) {
      assert(name === undefined || name === "run");
    }
    if (!error && refusal.status === 500) assert.equal(exchange.request, seeds.REQUEST);

    // The transport prints an error again if a rule has edited it.
    const send = guardedFetch({
      fetch: () => Promise.resolve(new Response(text, { status: refusal.status })),
    });
    const answer = await send("http://localhost/v1/responses", { method: "POST", body: "{}" });
    const got = await answer.text();
    if (got !== text.toWellFormed()) assert.equal(readError(parsed(got))?.message, error?.message);
    return reading !== undefined;
  },
};

const observer = createGuard({ dryRun: true });

/** As `callward check` reads a file, but with nothing printed. */
async function examine(text: string) {
  const findings: Finding[] = [];
  const report = Object.assign(new Report({ json: true }), {
    listenerFor: () => (finding: Finding) => findings.push(finding),
    addError: () => undefined,
  });
  const replay = new Replay(guard, report.tally);
  const looseFiles = new LooseFiles(replay, {});
  try {
    const head = Buffer.from(text);
    await checkFile(
      { name: "file", head, chunks: [head] },
      { replay, report, looseFiles, observer: () => observer },
    );
  } catch (error) {
    if (error instanceof InputError || error instanceof RequestError) return undefined;
    throw error;
  }
  noneSkipped(findings);
  return report.tally;
}

const har: Target = {
  make: mutantOf(seeds.ARCHIVES),
  async check(input) {
    const text = String(input);
    const tally = await examine(text);
    if (!tally) return false;
    const archive = parsed(text);
    assert(archive !== undefined, "took a file that is not JSON");
    assert(tally.calls <= text.split('_call\\"').length - 1, "counted a call that is not there");
    return tally.responses > 0;
  },
};

const rollout: Target = {
  make: mutantOf(seeds.ROLLOUTS),
  async check(input) {
    const text = String(input);
    const tally = await examine(text);
    const records = text
      .split("\n")
      .filter((line) => line.trim())
      .map(parsed);
    // The reader also takes layouts other than one record a line.
    if (!tally || !records.every((each) => asObject(each)?.timestamp)) return false;
    const calls = records.map(asObject).filter((record) => {
      const { type } = asObject(record?.payload) ?? {};
      return record?.type === "response_item" && typeof type === "string" && type.endsWith("_call");
    });
    assert.equal(tally.calls, calls.length);
    return calls.length > 0;
  },
};

export const TARGETS = { sse, jsonOutline, chatChunks, textCalls, refusals, har, rollout };
