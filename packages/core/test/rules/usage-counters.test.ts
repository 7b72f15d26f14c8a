import { response, streamEvents } from "@callward/fixtures";
import { expect, test } from "vitest";
import {
  expectSameObjects,
  fixes,
  onlyStreamRules,
  open,
  type Setup,
  stream,
} from "../support/reply.js";

const setup: Setup = onlyStreamRules("usage-counters");

test.each([
  [
    { input_tokens: 70, output_tokens: 9 },
    { input_tokens: 70, output_tokens: 9, total_tokens: 79 },
  ],
  [{ total_tokens: 5 }, { input_tokens: 0, output_tokens: 0, total_tokens: 5 }],
  [
    { input_tokens_details: {}, output_tokens_details: { reasoning_tokens: null } },
    {
      input_tokens: 0,
      output_tokens: 0,
      total_tokens: 0,
      input_tokens_details: { cached_tokens: 0 },
      output_tokens_details: { reasoning_tokens: 0 },
    },
  ],
])("completes %j", (usage, wanted) => {
  const sent = response([], { usage });
  const { events, findings } = stream(streamEvents(sent), setup);
  expect(events.at(-1)?.response?.usage).toEqual(wanted);
  expect(fixes(findings)).toEqual(["usage-counters"]);
  expect(open(setup).reply.respond(sent).usage).toEqual(wanted);
});

test.each([null, { input_tokens: 1, output_tokens: 2, total_tokens: 9 }])("leaves %j", (usage) => {
  const sent = streamEvents(response([], { usage }));
  expectSameObjects(stream(sent, setup).events, sent);
});
