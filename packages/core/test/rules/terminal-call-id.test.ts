import { execCommand, response, streamEvents, type Item } from "@callward/fixtures";
import { expect, test } from "vitest";
import {
  callIds,
  endingWith,
  expectSameObjects,
  finalOutput,
  fixes,
  onlyStreamRules,
  type Setup,
  stream,
} from "../support/reply.js";

const setup: Setup = onlyStreamRules("terminal-call-id");
const whole = response([execCommand("a"), execCommand("b")]);
const healthy = streamEvents(whole);

test.each<[string, (item: Item, at: number) => Item]>([
  ["the call_id differs", (item, at) => ({ ...item, call_id: `other_${at}` })],
  ["both ids differ", (item, at) => ({ ...item, id: `fc_${at}`, call_id: `other_${at}` })],
  [
    "the spacing differs too",
    (item, at) => ({
      ...item,
      id: `fc_${at}`,
      call_id: `other_${at}`,
      arguments: ` ${String(item.arguments)}`,
    }),
  ],
])("uses the streamed id when %s", (_, relist) => {
  const { events, findings } = stream(
    endingWith(healthy, { output: whole.output.map(relist) }),
    setup,
  );
  expect(callIds(finalOutput(events))).toEqual(callIds(whole.output));
  expect(fixes(findings)).toEqual(["terminal-call-id"]);
});

test("leaves ids that agree, and a call that was never streamed", () => {
  const sent = endingWith(healthy, { output: [execCommand("c"), ...whole.output] });
  expectSameObjects(stream(sent, setup).events, sent);
});
