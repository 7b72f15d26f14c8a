import {
  applyPatch,
  assistantMessage,
  execCommand,
  readStory,
  streamEvents,
  type StreamEvent,
} from "@callward/fixtures";
import { expect, test } from "vitest";
import { createGuard } from "../../src/index.js";
import { expectSameObjects, fixes, onlyStreamRules, type Setup, stream } from "../support/reply.js";

const setup: Setup = onlyStreamRules("item-ids");
const sent = streamEvents([
  assistantMessage("Hello there."),
  execCommand("a"),
  applyPatch("a", "b"),
]);

function withIds(idFor: (at: number) => string | undefined): StreamEvent[] {
  let count = 0;
  const isItemId = (value: unknown) => typeof value === "string" && /^(msg|fc|ctc)_/.test(value);
  return JSON.parse(JSON.stringify(sent, (_, value) => (isItemId(value) ? idFor(count++) : value)));
}

test.each([
  ["missing", () => undefined],
  ["new in every event", (at: number) => `id_${at}`],
  ["shared by all items", () => "id_0"],
])("repairs ids that are %s", (_, idFor) => {
  const { events, findings } = stream(withIds(idFor), setup);
  expect(readStory(events).map(({ id }) => typeof id)).toEqual(["string", "string", "string"]);
  expect(fixes(findings)).toEqual(["item-ids"]);
});

test("leaves steady ids", () => {
  expectSameObjects(stream(sent, setup).events, sent);
});

test("a response keeps its first id, and a chain goes on from the backend's last", () => {
  const guard = createGuard(setup);
  const { reply } = guard.open({});
  const terminal = sent.at(-1);
  const renamed = { ...terminal, response: { ...terminal.response, id: "resp_last" } };
  const events = [...sent.slice(0, -1), renamed].flatMap((event) => reply.push(event));
  const { id } = sent[0].response;
  expect(events.at(-1).response.id).toBe(id);
  const { request } = guard.open({ previous_response_id: id }, { carry: reply.carry() });
  expect(request).toEqual({ previous_response_id: "resp_last" });
});
