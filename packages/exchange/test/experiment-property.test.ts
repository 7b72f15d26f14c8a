// Many threads on backends that say nothing useful, fail at random moments, and refuse single values.
import {
  customTool,
  developerMessage,
  functionTool,
  namespaceTool,
  request,
  response,
  userMessage,
} from "@callward/fixtures";
import fc from "fast-check";
import { expect, test } from "vitest";
import { guardHttp } from "../src/index.js";
import { mapStore } from "./support/backend.js";
import { bytesOf, contextWith } from "./support/transports.js";

const SOUND = { temperature: 0.2, effort: "high", values: ["a", "b"], image: "image/png" };

const requestOf = (thread: string, { temperature, effort, values, image } = SOUND) =>
  request({
    instructions: "INSTRUCTIONS",
    prompt_cache_key: thread,
    max_output_tokens: 500,
    text: { format: { type: "json_object" } },
    temperature,
    top_p: 0.9,
    reasoning: { effort },
    client_metadata: { origin: "cli" },
    tools: [
      functionTool("read", {
        parameters: {
          type: "object",
          properties: { a: { type: "string", format: "uri", enum: values } },
        },
      }),
      namespaceTool("mcp__wiki", [functionTool("find")]),
      customTool("apply_patch"),
      { type: "web_search" },
      { type: "file_search" },
    ],
    input: [
      developerMessage("RULE"),
      {
        ...userMessage("QUESTION"),
        content: [
          { type: "input_text", text: "QUESTION" },
          { type: "input_image", image_url: `data:${image};base64,AAAA` },
        ],
      },
    ],
  });

/** What a request may go without. */
const HINTS = [
  '"temperature"',
  '"top_p"',
  '"effort"',
  '"client_metadata"',
  '"format":"uri"',
  '"enum"',
  '"web_search"',
  '"file_search"',
  '"input_image"',
];
/** What a backend may never take. */
const NEVER = [
  '"top_p"',
  '"client_metadata"',
  '"format":"uri"',
  '"file_search"',
  '"namespace"',
  '"custom"',
  '"developer"',
];

const error = (message: string, param?: string) => JSON.stringify({ error: { message, param } });

/** One thread's odd value: how its request differs, what shows it, and how the backend refuses it. */
const ODD = [
  [{ temperature: 1.9 }, /"temperature":1.9/, error("Ungültiger Wert.", "temperature")],
  [{ temperature: "0.2" }, /"temperature":"/, error("Ungültiger Typ.", "temperature")],
  [{ values: [1] }, /"enum":\[1/, error("In 'a', enum value 1 is invalid.", "tools[0].parameters")],
  [
    { image: "image/svg+xml" },
    /svg/,
    error("This model does not support images of type image/svg+xml."),
  ],
  [
    { effort: "minimal" },
    /web_search.*minimal|minimal.*web_search/,
    error("With effort 'minimal', 'web_search' is not supported.", "tools"),
  ],
] as const;

const SILENCES = [
  [400, ""],
  [400, error("Anfrage abgelehnt.")],
  [422, "<html>"],
  [500, error("KeyError: 0")],
  [503, error("Service temporarily unavailable")],
] as const;
const MOMENTS = [
  ...SILENCES,
  [404, "404 page not found"],
  [500, error("The web_search tool is temporarily unavailable.")],
  [500, error("Too many tools running, retry in 2 seconds.")],
] as const;

const worlds = fc.record({
  never: fc.subarray(NEVER, { maxLength: NEVER.length }),
  silence: fc.constantFrom(...SILENCES),
  turns: fc.array(
    fc.record({
      thread: fc.constantFrom("a", "b", "odd"),
      moment: fc.option(fc.constantFrom(...MOMENTS), { freq: 2 }),
    }),
    { maxLength: 12 },
  ),
  odd: fc.constantFrom(...ODD),
});

function backendOf({ never, silence, odd: [, isOdd, oddRefusal] }) {
  const context = contextWith({ store: mapStore() });
  /** Gives the text of each attempt, and the status that the client got. */
  async function turn(body, moment?) {
    const attempts: string[] = [];
    async function send(edited = JSON.stringify(body), { path }) {
      attempts.push(edited);
      const [status, text] =
        (attempts.length === 1 && moment) ||
        (path !== "/responses" && [404, ""]) ||
        (never.some((part) => edited.includes(part)) && silence) ||
        (isOdd.test(edited) ? [400, oddRefusal] : [200, JSON.stringify(response([]))]);
      return { status, text };
    }
    const { answer, filter } = await guardHttp(
      {
        route: { kind: "create" },
        body: bytesOf(body),
        send,
        readRefusal: async ({ text }) => text,
      },
      context,
    );
    await filter?.push(bytesOf(answer.text));
    await filter?.end();
    expect(attempts.length).toBeLessThanOrEqual(9);
    for (const text of attempts) {
      for (const needed of [
        "INSTRUCTIONS",
        "RULE",
        "QUESTION",
        "json_object",
        '"read"',
        "find",
        "apply_patch",
        ":500",
      ]) {
        expect(text).toContain(needed);
      }
    }
    return { attempts, status: answer.status };
  }
  /** As an agent does, it tries again after a 5xx. */
  return async (body, moment?) => {
    const first = await turn(body, moment);
    return first.status < 500 ? first : turn(body);
  };
}

const RUNS = { seed: 24, numRuns: 40 };

test("no other thread gets less than the backend takes", async () => {
  await fc.assert(
    fc.asyncProperty(worlds, async (world) => {
      const ask = backendOf(world);
      let wasBad = false;
      for (const { thread, moment: drawn } of world.turns) {
        // What fails in two turns in a row, and is cured the same way twice, is a fault and no moment.
        const moment = wasBad ? null : drawn;
        wasBad = moment !== null || (wasBad && thread === "odd");
        await ask(requestOf(thread, { ...SOUND, ...(thread === "odd" && world.odd[0]) }), moment);
      }
      const { attempts, status } = await ask(requestOf("new"));
      expect(status).toBe(200);
      expect(
        HINTS.filter((hint) => !attempts[0].includes(hint) && !world.never.includes(hint)),
      ).toEqual([]);
    }),
    RUNS,
  );
});

test("a backend that names nothing ends up with one attempt, which lacks only what it must", async () => {
  await fc.assert(
    fc.asyncProperty(worlds, async (world) => {
      const ask = backendOf(world);
      for (let at = 0; at < 20; at++) {
        expect((await ask(requestOf(`thread-${at}`))).status).toBe(200);
      }
      const { attempts } = await ask(requestOf("new"));
      expect(attempts).toHaveLength(1);
      expect(HINTS.filter((hint) => !attempts[0].includes(hint))).toEqual(
        HINTS.filter((hint) => world.never.includes(hint)),
      );
    }),
    // Each run takes 21 threads, and only two members of its world count.
    { ...RUNS, numRuns: RUNS.numRuns / 2 },
  );
});
