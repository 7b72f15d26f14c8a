import { assistantMessage, execCommand, outputFor, reasoning, request } from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../../src/index.js";
import { send, testRequestRule } from "../support/request.js";

const long = "x".repeat(65);
const minted = expect.stringMatching(/^call_\w{16}$/);
const call = (call_id: unknown, id?: string) => execCommand("ls", {}, { call_id, id });
const pair = (callId: unknown) => [call(callId), outputFor(call(callId))];

testRequestRule("history-ids", {
  changes: {
    "shortens a call_id": [pair(long), pair(minted)],
    "removes a long item id": [[assistantMessage("Hi.", { id: long })], [assistantMessage("Hi.")]],
    "shortens a reasoning id": [
      [reasoning("", { id: long })],
      [reasoning("", { id: expect.stringMatching(/^rs_\w{16}$/) })],
    ],
    "removes the id of another kind": [[call("c1", "ctc_1")], [call("c1")]],
  },
  leaves: {
    "ids within the limit": [[call("x".repeat(64), "fc_1"), call("c2", "item_2")]],
    "a reused call_id": [[...pair("c1"), ...pair("c1")]],
    "the server's own ids": [
      {
        previous_response_id: "resp_1",
        input: [outputFor(call(long)), { type: "item_reference", id: long }],
      },
    ],
  },
});

test.each([
  {
    name: "long",
    input: [
      call(`${long}1`),
      call(`${long}2`),
      outputFor(call(`${long}2`)),
      outputFor(call(`${long}1`)),
    ],
    answers: [
      [0, 3],
      [1, 2],
    ],
  },
  {
    name: "empty",
    input: [call(""), call(undefined), outputFor(call("")), outputFor(call(undefined))],
    answers: [
      [0, 2],
      [1, 3],
    ],
  },
  {
    name: "refused as reused",
    input: [...pair("c1"), ...pair("c1")],
    answers: [
      [0, 1],
      [2, 3],
    ],
    refusal: "Duplicate function_call_output for call_id c1",
  },
])(
  "history-ids keeps each output with its call where ids are $name",
  ({ input, answers, refusal }) => {
    const sent = send(createGuard({ rules: { "history-ids": "fix" } }), request({ input }), {
      refusal,
    });
    const ids = sent.request.input.map((item) => item.call_id);
    const placesOf = (id: unknown) => [...ids.keys()].filter((at) => ids[at] === id);
    expect([...new Set(ids)].map(placesOf)).toEqual(answers);
    for (const id of ids) expect(id).toMatch(/^\w{1,64}$/);
  },
);
