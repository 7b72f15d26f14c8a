import { assistantMessage, execCommand, reasoning } from "@callward/fixtures";
import { said, testRequestRule } from "../support/request.js";

const [one, two] = [reasoning("One.", { id: "rs_1" }), reasoning("Two.", { id: "rs_2" })];
const [hi, go] = [assistantMessage("Hi."), said("Go.")];
const refusal = "Item 'rs_1' of type 'reasoning' was provided without its required following item.";

testRequestRule("dangling-reasoning", {
  changes: {
    "removes a run before the user's message": [[one, two, go], [go]],
    "removes the last item": [[go, one], [go]],
    "removes the item that the backend names": [[one, two, hi], [two, hi], { refusal }],
  },
  leaves: {
    "a run before a message": [[one, two, hi]],
    "reasoning before a call or a reference": [
      [one, execCommand("ls"), two, { type: "item_reference", id: "msg_1" }],
    ],
  },
});
