import { execCommand, streamEvents } from "@callward/fixtures";
import { expect, test } from "vitest";
import {
  ADDED,
  DONE,
  expectSameObjects,
  onlyStreamRules,
  type Setup,
  stream,
} from "../support/reply.js";

const setup: Setup = onlyStreamRules("call-labels");
const healthy = streamEvents([execCommand("a"), execCommand("b")], { interleave: true });

test.each([ADDED, DONE, "response.completed"])("fills what is blank in %s", (type) => {
  for (const blank of [{ name: "" }, { call_id: "" }]) {
    const sent = healthy.map((event) => {
      if (event.type !== type) return event;
      if (event.item) return { ...event, item: { ...event.item, ...blank } };
      const output = event.response?.output.map((item) => ({ ...item, ...blank }));
      return { ...event, response: { ...event.response, output } };
    });
    expect(stream(sent, setup).events).toEqual(healthy);
  }
});

test("leaves a healthy stream alone", () => {
  expectSameObjects(stream(healthy, setup).events, healthy);
});
