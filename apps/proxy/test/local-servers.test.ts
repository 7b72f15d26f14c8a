// Each fault of llama-server, Ollama and LiteLLM: first with no profile's help, then repaired.
import {
  additionalTools,
  assistantMessage,
  customTool,
  developerMessage,
  execCommand,
  type Fields,
  functionCall,
  functionTool,
  outputFor,
  readStory,
  reasoning,
  request,
  userMessage,
} from "@callward/fixtures";
import type { MockOptions } from "@callward/mock-upstream";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { callsIn, responseIn, startRig } from "./support/rig.js";

const PROFILES = {
  "llama.cpp": "llama.cpp",
  ollama: "ollama",
  litellm: "functions-only",
  xai: "xai",
};
const SERVERS = ["llama.cpp", "ollama", "litellm"] as const;

async function start(mock: MockOptions, profile: string) {
  const rig = await startRig(mock, { profile, dryRun: profile === "openai" });
  const client = new OpenAI({ baseURL: `${rig.proxy.origin}/v1`, apiKey: "key", maxRetries: 0 });
  return {
    ...rig,
    ask: (fields?: Fields) => rig.send(request({ stream: true, ...fields })),
    bySdk: () => client.responses.stream({ model: "m", input: "Go on." }).finalResponse(),
    /** What reached the model in the last turn. */
    prompt() {
      const { body, offeredTools, context } = rig.upstream.turns.at(-1);
      return JSON.stringify([body.instructions, offeredTools, context]);
    },
    messagesOf: (rule: string) =>
      rig.findings.filter((each) => each.rule === rule).map(({ message }) => message),
  };
}

/** Two like servers: one behind a proxy with no profile, and one behind its own. */
async function startBoth(mock: MockOptions) {
  const [bare, guarded] = await Promise.all([
    start(mock, "openai"),
    start(mock, PROFILES[mock.backend]),
  ]);
  return { bare, guarded };
}

const call = execCommand("ls", {}, { call_id: "call_longer_than_nine" });
const image = { type: "input_image", image_url: "data:image/png;base64,PIXELS" };
const text = (words: string) => ({ type: "input_text", text: words });
const afterCall = (output: unknown) => ({
  input: [userMessage("Look."), call, outputFor(call, output)],
});
const declaring = (fields: Fields) => ({ tools: [functionTool("WORD_tool", fields)] });

/** A thread as Codex sends it, in which the sandbox changes after the first turn. */
const THREAD = {
  input: [
    developerMessage("WORD_1"),
    developerMessage("WORD_2"),
    userMessage("WORD_3"),
    userMessage("WORD_4"),
    call,
    outputFor(call, "WORD_5"),
    developerMessage("WORD_6"),
    userMessage("WORD_7"),
  ],
};
const wordsIn = (json: string) => json.match(/WORD_[a-z\d]+/g) ?? [];
const sentWords = (fields: Fields) => wordsIn(JSON.stringify(fields));

describe("requests", () => {
  const TWO_USERS = { input: [userMessage("WORD_1"), userMessage("WORD_2")] };
  const ANY_VALUE = declaring({ parameters: { type: "object", properties: { value: true } } });

  test.each<[MockOptions["backend"], string, MockOptions["model"], Fields]>([
    ["llama.cpp", "must be at the beginning", { template: "qwen3.5" }, THREAD],
    ["litellm", "must be at the beginning", { template: "qwen3.5" }, THREAD],
    ["llama.cpp", "got system", { template: "ministral-3" }, THREAD],
    ["llama.cpp", "must alternate user and", { template: "ministral-3" }, TWO_USERS],
    ["llama.cpp", "must alternate user/", { template: "mistral-small-3.2" }, THREAD],
    ["llama.cpp", "with length 9", { template: "mistral-small-3.2" }, afterCall("WORD_1")],
    ["llama.cpp", "but is null", {}, declaring({ description: null })],
    ["llama.cpp", "Unrecognized schema: true", {}, ANY_VALUE],
    ["ollama", "cannot unmarshal bool", {}, ANY_VALUE],
    ["litellm", "Unrecognized schema: true", {}, ANY_VALUE],
    [
      "litellm",
      "Unsupported tool type",
      {},
      { tools: [customTool("WORD_tool", { description: "" })] },
    ],
  ])("%s refuses with %j", async (backend, refusal, model, fields) => {
    const { bare, guarded } = await startBoth({ backend, model });
    expect((await bare.ask(fields)).json.error.message).toContain(refusal);
    expect((await guarded.ask(fields)).status).toBe(200);
    expect(guarded.upstream.refusals).toEqual([]);
    expect([...new Set(wordsIn(guarded.prompt()))]).toEqual([...new Set(sentWords(fields))]);
  });

  const TWO_SYSTEMS = {
    instructions: "WORD_1",
    input: [userMessage("WORD_2", { role: "system" }), userMessage("WORD_3")],
  };
  const TEXT_AFTER_CALL = {
    input: [userMessage("WORD_1"), call, assistantMessage("WORD_2"), outputFor(call, "WORD_3")],
  };
  const TOOLS_IN_INPUT = {
    input: [additionalTools([functionTool("WORD_tool")]), userMessage("WORD_1")],
  };

  test.each<[MockOptions["backend"], MockOptions["model"], string, Fields]>([
    ["llama.cpp", { template: "gpt-oss" }, "WORD_2", THREAD],
    ["ollama", { template: "qwen3.5" }, "WORD_1", THREAD],
    ["ollama", { template: "qwen3-coder" }, "WORD_2", TWO_SYSTEMS],
    ["ollama", { template: "gemma4" }, "WORD_3", TEXT_AFTER_CALL],
    ["litellm", {}, "WORD_tool", TOOLS_IN_INPUT],
  ])("%s with %j drops %s in silence", async (backend, model, lost, fields) => {
    const { bare, guarded } = await startBoth({ backend, model });
    expect((await bare.ask(fields)).status).toBe(200);
    expect(bare.prompt()).not.toContain(lost);
    await guarded.ask(fields);
    expect(wordsIn(guarded.prompt())).toEqual(sentWords(fields));
  });

  test("an image in an output goes after it, and the rest becomes a string", async () => {
    const { bare, guarded } = await startBoth({ backend: "llama.cpp" });
    const fields = afterCall([text("A cat."), image]);
    expect((await bare.ask(fields)).text).toContain("should be 'Input text'");
    await guarded.ask(fields);
    expect(guarded.upstream.turns[0]?.context.slice(-2)).toMatchObject([
      { type: "function_call_output", output: expect.stringContaining("A cat.") },
      { role: "user", content: expect.arrayContaining([expect.objectContaining(image)]) },
    ]);
  });

  test.each(["llama.cpp", "ollama"] as const)(
    "on %s a model with no vision gets a note",
    async (backend) => {
      const { bare, guarded } = await startBoth({ backend, model: { vision: false } });
      const fields = {
        input: [userMessage("", { content: [image] }), call, outputFor(call, [image])],
      };
      await bare.ask(fields);
      expect(JSON.stringify(bare.upstream.requests[0]?.body)).toContain("PIXELS");
      expect((await guarded.ask(fields)).status).toBe(200);
      expect(guarded.prompt()).not.toContain("PIXELS");
      expect(guarded.prompt()).toContain("cannot see images");
      expect(guarded.messagesOf("image-notes")).not.toEqual([]);
    },
  );

  test("Ollama gets an effort only for a model that thinks", async () => {
    const fields = { reasoning: { effort: "high" } };
    const { bare, guarded } = await startBoth({ backend: "ollama", model: { thinking: false } });
    expect((await bare.ask(fields)).text).toContain("does not support thinking");
    expect((await guarded.ask(fields)).status).toBe(200);
    const thinker = await start({ backend: "ollama" }, "ollama");
    await thinker.ask(fields);
    expect(thinker.upstream.turns[0]?.body).toMatchObject(fields);
  });

  test("a chain, which Ollama would forget, gets an error", async () => {
    const { bare, guarded } = await startBoth({ backend: "ollama" });
    const { id } = responseIn((await bare.ask({ input: "WORD_1" })).events);
    const next = { previous_response_id: id, input: "WORD_2" };
    await bare.ask(next);
    expect(wordsIn(bare.prompt())).toEqual(["WORD_2"]);
    const { status, json } = await guarded.ask(next);
    expect([status, json.error.message]).toEqual([
      400,
      expect.stringMatching(/previous_response_id.*`input`/),
    ]);
    expect(guarded.upstream.turns).toEqual([]);
  });

  const compaction = { type: "compaction", encrypted_content: "opaque" };
  const COMPACTED = { input: [compaction, userMessage("Go on.")] };

  test("a compaction item that the server cannot read is refused by name", async () => {
    const { bare, guarded } = await startBoth({ backend: "llama.cpp" });
    expect((await bare.ask(COMPACTED)).status).toBe(400);
    expect((await guarded.ask(COMPACTED)).status).toBe(400);
    expect(guarded.messagesOf("plain-items")).toEqual([expect.stringMatching(/got an error/)]);
    expect(guarded.upstream.turns).toEqual([]);
  });

  test.each(["ollama", "xai"] as const)("a compaction item is sent on to %s", async (backend) => {
    const guarded = await start({ backend }, backend);
    await guarded.ask(COMPACTED);
    expect(guarded.upstream.requests.at(-1)?.body.input).toContainEqual(compaction);
  });
});

describe("replies", () => {
  const thought = reasoning("Let me think about it.");
  const said = assistantMessage("I will list the files now.");
  const other = execCommand("pwd", {}, { call_id: "call_other" });
  const isSaid = ({ type, item }) =>
    type === "response.output_item.done" && item.type === "message";

  describe.each(SERVERS)("%s", (backend) => {
    test.each([
      ["text", [thought, said], []],
      ["text and calls", [thought, said, call, other], [call, other]],
      ["calls", [thought, call, other], [call, other]],
    ])("the SDK reads a stream of reasoning and %s", async (_, output, calls) => {
      const { bare, guarded } = await startBoth({ backend, script: () => output });
      await expect(bare.bySdk()).rejects.toThrow(/missing|expected/);
      const response = await guarded.bySdk();
      expect(response.output_text).toBe(output.includes(said) ? "I will list the files now." : "");
      expect(response.output.filter(({ type }) => type === "function_call")).toMatchObject(
        calls.map(({ call_id, arguments: args }) => ({ call_id, arguments: args })),
      );
    });

    test("a stream whose body ends after its last item is closed, but not one that was cut", async () => {
      const ending = (editEvents) =>
        startBoth({ backend, script: () => ({ output: [said], editEvents }) });
      const whole = await ending((events) => events.slice(0, -1));
      expect((await whole.bare.ask()).text).not.toContain("response.completed");
      expect((await whole.guarded.bySdk()).status).toBe("completed");
      const cut = await ending((events) =>
        events.filter(({ type }) => !/done|completed/.test(type)),
      );
      expect((await cut.guarded.ask()).text).not.toContain("response.completed");
    });
  });

  test.each(SERVERS)("all events of %s tell one story, in order", async (backend) => {
    const { bare, guarded } = await startBoth({
      backend,
      script: [[thought, said, call, other]],
    });
    const broken = (await bare.ask()).events;
    expect(() => readStory(broken)).toThrow(/incoherent/);
    const { events } = await guarded.ask();
    expect(readStory(events)).toHaveLength(4);
    const numbers = events.map((event) => event.sequence_number);
    expect(numbers.filter((number, at) => !(number > (numbers[at - 1] ?? -1)))).toEqual([]);
  });

  test("llama-server's response.created gets the members that clients need", async () => {
    const { bare, guarded } = await startBoth({ backend: "llama.cpp" });
    expect(Object.keys((await bare.ask()).events[0].response)).toEqual(["id", "object", "status"]);
    expect((await guarded.ask()).events[0].response).toMatchObject({
      created_at: expect.any(Number),
      model: expect.any(String),
      output: [],
    });
  });

  test("the text that Ollama sends before a call is finished", async () => {
    const { bare, guarded } = await startBoth({ backend: "ollama", script: [[said, call]] });
    expect((await bare.ask()).events.filter(isSaid)).toEqual([]);
    expect((await guarded.ask()).events.filter(isSaid)).toMatchObject([
      { item: { content: [{ text: "I will list the files now." }] } },
    ]);
  });

  test("a name that is blank in one event is taken from the others", async () => {
    const editEvents = (events) =>
      events.map((event) =>
        event.type === "response.output_item.done"
          ? { ...event, item: { ...event.item, name: "" } }
          : event,
      );
    const { bare, guarded } = await startBoth({
      backend: "ollama",
      script: [{ output: [call], editEvents }],
    });
    expect(callsIn((await bare.ask()).events)).toMatchObject([{ name: "" }]);
    expect(callsIn((await guarded.ask()).events)).toMatchObject([{ name: "exec_command" }]);
  });

  test.each(["llama.cpp", "litellm"] as const)(
    "a call that %s cut is never run",
    async (backend) => {
      const half = functionCall("exec_command", '{"cmd":"rm -r build');
      const { bare, guarded } = await startBoth({
        backend,
        script: [{ output: [half], status: "incomplete" }],
      });
      const passedOff = (await bare.ask()).events;
      expect([callsIn(passedOff).length, responseIn(passedOff).status]).toEqual([1, "completed"]);
      const { events } = await guarded.ask();
      expect([callsIn(events), responseIn(events).status]).toEqual([[], "incomplete"]);
    },
  );

  const long = (words: number) => userMessage("word ".repeat(words));
  const errorIn = (answer) =>
    (answer.status === 200 ? responseIn(answer.events) : answer.json).error;

  test.each(["llama.cpp", "litellm"] as const)(
    "a full context on %s gets OpenAI's code",
    async (backend) => {
      const { bare, guarded } = await startBoth({ backend, model: { contextSize: 100 } });
      const { code, message } = errorIn(await bare.ask({ input: [long(200)] }));
      expect(String(code)).toBe("400");
      expect(errorIn(await guarded.ask({ input: [long(200)] }))).toMatchObject({
        code: "context_length_exceeded",
        message,
      });
    },
  );

  test("a reason that follows an empty response.failed is put into it", async () => {
    const reason = { type: "error", code: "server_error", message: "Out of memory." };
    const script = [
      {
        output: [],
        status: "failed" as const,
        fields: { error: null },
        editEvents: (events) => [...events, reason],
      },
    ];
    const { bare, guarded } = await startBoth({ backend: "ollama", script });
    expect(errorIn(await bare.ask())).toBeNull();
    expect(errorIn(await guarded.ask())).toMatchObject({ message: "Out of memory." });
  });

  const SMALL: MockOptions = { backend: "ollama", model: { contextSize: 4096 } };

  test("a prompt that Ollama cuts is reported, with the size and the cure", async () => {
    const { bare, guarded } = await startBoth(SMALL);
    const fields = { input: [long(5000)] };
    expect(responseIn((await bare.ask(fields)).events).usage.input_tokens).toBe(4096);
    expect(bare.findings).toEqual([]);
    await guarded.ask(fields);
    expect(guarded.messagesOf("cut-prompt")).toEqual([
      expect.stringMatching(/4,?096.*OLLAMA_CONTEXT_LENGTH/),
    ]);
  });

  test("so is a thread whose oldest messages Ollama drops, and not before it does", async () => {
    const guarded = await start(SMALL, "ollama");
    const input = [userMessage("WORD_1")];
    const grow = async () => {
      input.push(assistantMessage("Done."), long(300));
      await guarded.ask({ input, prompt_cache_key: "thread" });
    };
    await grow();
    while (guarded.prompt().includes("WORD_1")) {
      expect(guarded.messagesOf("cut-prompt")).toEqual([]);
      await grow();
    }
    await grow();
    expect(guarded.messagesOf("cut-prompt")[0]).toMatch(/4,?096/);
  });
});
