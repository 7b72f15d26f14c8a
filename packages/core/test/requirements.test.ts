import { functionTool, request, userMessage } from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../src/index.js";
import { asLessons, send } from "./support/request.js";

const profiles = [{ name: "stripped", dropFields: ["service_tier", "text"] }];
const sent = (profile: string, fields: object, options = {}) =>
  send(createGuard({ profile, profiles }), request(fields), options);
const compacted = {
  input: [{ type: "compaction", encrypted_content: "opaque" }, userMessage("More.")],
};
const search = { type: "file_search" };
const allowed = (mode: string) => ({ type: "allowed_tools", mode, tools: [search] });

test.each([
  ["functions-only", compacted, /compaction/],
  ["chat-completions", compacted, /compaction/],
  [
    "chat-completions",
    { input: [{ role: "user", content: [{ type: "input_video" }] }] },
    /input_video/,
  ],
  ["llama.cpp", { tools: [search], tool_choice: search }, /tool_choice/],
  ["llama.cpp", { tools: [search], tool_choice: "required" }, /tool_choice/],
  [
    "llama.cpp",
    { tools: [search, functionTool("f")], tool_choice: allowed("required") },
    /tool_choice/,
  ],
  ["stripped", { service_tier: "flex" }, /service_tier/],
  ["stripped", { text: { format: { type: "json_object" } } }, /text\.format/],
])("%s refuses %j by name", (profile, fields, name) => {
  expect(sent(profile, fields).problem).toEqual({
    code: "callward_unmet_requirement",
    message: expect.stringMatching(name),
  });
});

test.each([
  ["xai", compacted],
  ["llama.cpp", { tools: [search], tool_choice: allowed("auto") }],
  ["llama.cpp", { tools: [search, functionTool("f")], tool_choice: "required" }],
  ["stripped", { service_tier: "auto", text: { verbosity: "low" } }],
])("%s serves %j", (profile, fields) => expect(sent(profile, fields).problem).toBeUndefined());

test("neither a refusal nor an earlier lesson takes a price tier away", () => {
  const refusal = {
    status: 400,
    body: { error: { message: "Unsupported parameter.", param: "service_tier" } },
  };
  for (const options of [{ refusal }, asLessons({ dropFields: ["service_tier"] })]) {
    expect(sent("openai", { service_tier: "flex" }, options).request.service_tier).toBe("flex");
    expect(sent("openai", { service_tier: "auto" }, options).request.service_tier).toBeUndefined();
  }
});

test("a gateway's own fields go to a chat backend, and Codex's do not", () => {
  const own = { provider: { zdr: true }, "no-log": true };
  const { outgoing } = sent("chat-completions", { ...own, client_metadata: { a: "b" } });
  const chatRequest = JSON.parse(outgoing.body ?? "");
  expect(chatRequest).toMatchObject(own);
  expect(chatRequest).not.toHaveProperty("client_metadata");
});
