import { assistantMessage, streamEvents } from "@callward/fixtures";
import { expect, test } from "vitest";
import { expectSameObjects, fixes, stream } from "../support/reply.js";

const healthy = streamEvents([assistantMessage("Hello.")]);
const foreign = [{ type: "codex.rate_limits" }, { type: "ping" }, { choices: [] }, {}];
const sent = [...foreign, { type: "keepalive" }, ...healthy.toSpliced(5, 0, ...foreign)];

test("drops them, and changes nothing else", () => {
  const { events, findings } = stream(sent);
  expectSameObjects(events, healthy);
  expect(fixes(findings)).toEqual(["foreign-events"]);
});

test("leaves them for Codex", () => {
  expectSameObjects(stream(sent, { headers: { originator: "codex_cli_rs" } }).events, sent);
});

test("leaves new events of the API, a keepalive, and what is not JSON", () => {
  const odd = healthy.toSpliced(2, 0, { type: "response.novelty" }, { type: "keepalive" }, ": hi");
  expectSameObjects(stream(odd).events, odd);
});
