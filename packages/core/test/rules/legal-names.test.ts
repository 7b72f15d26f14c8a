import { functionCall, functionTool } from "@callward/fixtures";
import { expect } from "vitest";
import { testToolRule } from "../support/request.js";

const named = (name: unknown) => functionTool("f", { name });
const call = (name: string) => functionCall(name, {}, { call_id: "c1" });

testToolRule("legal-names", {
  changes: {
    "replaces other characters, in the history too": [
      { tools: [named("files.read")], input: [call("files.read")] },
      { tools: [named("files_read")], input: [call("files_read")] },
    ],
    "shortens a long name": [[named("a".repeat(65))], [named(expect.stringMatching(/^\w{64}$/))]],
    "keeps two names apart": [
      [named("a.b"), named("a/b")],
      [named("a_b"), named(expect.stringMatching(/^a_b_\w{8}$/))],
    ],
  },
  leaves: {
    "64 legal characters": [[named("a-_1".repeat(16))]],
    "a tool with no name": [[{ type: "web_search" }]],
  },
});
