import {
  assistantMessage,
  functionCall,
  outputFor,
  reasoning,
  request,
  response,
  streamEvents,
  usage,
  userMessage,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../../src/index.js";
import { send } from "../support/request.js";

const call = functionCall("read");
const asked = { input: [userMessage("Why?")] };

function endOf(profile: string, fields: object, output: object[], responseFields = {}) {
  const { reply, findings } = send(createGuard({ profile }), request(fields));
  const last = streamEvents(response(output, responseFields))
    .flatMap((event) => reply.push(event))
    .at(-1);
  return [
    last.type,
    last.response.error?.code,
    findings.flatMap(({ rule, action }) => (rule === "empty-reply" ? action : [])),
  ];
}

test.each([[[reasoning("Hm.")]], [[reasoning("Hm."), assistantMessage(" ")]]])(
  "empty-reply fails %j so that it is retried",
  (output) => {
    expect(endOf("llama.cpp", asked, output)).toEqual([
      "response.failed",
      "server_error",
      ["fixed"],
    ]);
    expect(endOf("openai", asked, output)).toEqual(["response.completed", undefined, ["reported"]]);
  },
);

test.each([[[]], [[assistantMessage("")]]])("empty-reply only reports %j", (output) => {
  expect(endOf("ollama", asked, output)).toEqual(["response.completed", undefined, ["reported"]]);
});

test.each<[string, object, object[], object?]>([
  ["an answer", asked, [reasoning("Hm."), assistantMessage("So.")]],
  ["a call", asked, [reasoning("Hm."), call]],
  ["a prewarm", { ...asked, generate: false }, [reasoning("Hm.")]],
  ["a reply to a tool's output", { input: [call, outputFor(call)] }, [reasoning("Hm.")]],
  ["silence after a tool's output", { input: [call, outputFor(call)] }, []],
  ["a model that wrote nothing", asked, [], { usage: usage({ output: 1 }) }],
  ["an incomplete response", asked, [reasoning("Hm.")], { status: "incomplete" }],
])("empty-reply leaves %s alone", (_, fields, output, responseFields) => {
  expect(endOf("llama.cpp", fields, output, responseFields).slice(1)).toEqual([undefined, []]);
});
