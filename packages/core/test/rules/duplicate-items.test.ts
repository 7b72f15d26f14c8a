import {
  assistantMessage,
  execCommand,
  type Item,
  outputFor,
  userMessage,
} from "@callward/fixtures";
import { said, testRequestRule } from "../support/request.js";

const hi = assistantMessage("Hi.", { id: "msg_1" });
const bye = (id?: string) => assistantMessage("Bye.", { id });
const [a, b] = [execCommand("a", {}, { call_id: "c1" }), execCommand("b", {}, { call_id: "c1" })];
const ok = outputFor(a);
const chained = (...input: Item[]) => ({ previous_response_id: "resp_1", input });
const refusal =
  "Duplicate item found with id msg_1. Remove duplicate items from your input and try again.";

testRequestRule("duplicate-items", {
  changes: {
    "removes a copy, whatever its status": [
      [hi, said("Go."), { ...hi, status: "in_progress" }],
      [hi, said("Go.")],
    ],
    "keeps two messages that share an id": [
      [hi, bye("msg_1"), bye("msg_1")],
      [hi, bye()],
    ],
    "removes a reference to an item that is there": [
      [hi, { type: "item_reference", id: "msg_1" }],
      [hi],
    ],
    "removes a repeated call and a repeated output": [
      [a, a, ok, ok],
      [a, ok],
    ],
    "removes the item that the server has": [
      chained(hi, said("Go.")),
      chained(said("Go.")),
      { refusal },
    ],
    "never removes the user's words for that": [
      chained(userMessage("Go.", { id: "msg_1" })),
      chained(said("Go.")),
      { refusal },
    ],
  },
  leaves: {
    "equal messages with no id": [[said("Go."), said("Go.")]],
    "a call_id that is used again in a later turn": [[a, ok, a, ok]],
    "equal outputs of two calls that share a call_id": [[a, b, ok, ok]],
  },
});
