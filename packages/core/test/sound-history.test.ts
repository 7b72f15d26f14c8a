import { assistantMessage, execCommand, outputFor, reasoning, request } from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../src/index.js";
import { inThread } from "../src/refusals/cure.js";
import { lostReasoning } from "../src/rules/history/lost-reasoning.js";
import { said, send } from "./support/request.js";

const guard = createGuard();

const thought = reasoning("Hm.", { id: "rs_1" });
const answer = assistantMessage("Done.", { id: "msg_1" });
const call = execCommand("ls", {}, { call_id: "c1" });
const output = outputFor(call);
const pair = (type: string, fields: object = {}, outputType = `${type}_output`) => [
  { type, call_id: "c1", ...fields },
  { type: outputType, call_id: "c1", ...fields, environment: undefined },
];
const hostedShell = pair("shell_call", { environment: { type: "container_reference" } });
const localShell = [
  { type: "local_shell_call", call_id: "c1" },
  { type: "local_shell_call_output", id: "c1", output: "{}" },
];
const by = (agent_name: string, item: object) => ({ ...item, agent: { agent_name } });

test.each<[string, object[]]>([
  ["a hosted shell", [thought, ...hostedShell, answer]],
  ["a hosted shell that reuses its call_id", [...hostedShell, ...hostedShell]],
  ["a hosted shell that has not finished", hostedShell.slice(0, 1)],
  ["a multi-agent call", [thought, ...pair("multi_agent_call"), answer]],
  ["a clock call", [thought, ...pair("clock_call"), answer]],
  ["a program", [thought, ...pair("program"), answer]],
  ["a hosted video read", [thought, ...pair("video_read_call", { execution: "server" }), answer]],
  ["the client's video read", pair("video_read_call", { execution: "client" })],
  [
    "outputs that leave out `execution`",
    [
      { type: "video_metadata_call", call_id: "c1", execution: "client" },
      { type: "tool_search_call", call_id: "c2", execution: "client" },
      { type: "video_metadata_call_output", call_id: "c1" },
      { type: "tool_search_output", call_id: "c2", tools: [] },
    ],
  ],
  ["an unknown call", [thought, ...pair("novel_call"), answer]],
  ["an unknown item after reasoning", [thought, { type: "novelty" }, answer]],
  ["a reminder after reasoning", [thought, { type: "current_time_reminder", id: "t_1" }, answer]],
  ["local shell outputs that name their call by `id`", [...localShell, ...localShell]],
  ["a reference to a call", [{ id: "fc_1" }, output]],
  ["a reference to an output", [call, { id: "fco_1", type: null }]],
  ["a reference to reasoning", [{ id: "rs_1" }, answer]],
  ["a reference after reasoning", [thought, { id: "m".repeat(80) }]],
  ["an `async` call that is still running", [{ ...call, async: true }, said("Meanwhile?")]],
  ["an `async` call's outputs", [{ ...call, async: true }, output, outputFor(call, "More.")]],
  ["a named output", [{ type: "function_call_output", name: "notify", output: "Built." }]],
  ["interleaved agents", [call, by("/a", thought), by("/b", output), by("/a", answer)]],
])("history repair leaves %s alone", (_, input) => {
  const body = { ...request(), input };
  const sent = send(guard, body, { needs: [inThread(lostReasoning)] });
  expect(sent.findings).toEqual([]);
  expect(sent.request).toBe(body);
});
