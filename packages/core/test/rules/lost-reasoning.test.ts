import { assistantMessage, execCommand, reasoning, userMessage } from "@callward/fixtures";
import { said, testRequestRule } from "../support/request.js";

const thought = reasoning("Hm.", { id: "rs_1" });
const hi = (id?: string) => assistantMessage("Hi.", { id });
const call = (id?: string) => execCommand("ls", {}, { call_id: "c1", id });
const refusal =
  "Item 'msg_1' of type 'message' was provided without its required 'reasoning' item: 'rs_0'.";

testRequestRule("lost-reasoning", {
  changes: {
    "unties a message and a call": [
      [hi("msg_1"), call("fc_1")],
      [hi(), call()],
    ],
    "does not look past the user's message": [
      [thought, said("Go."), hi("msg_1")],
      [thought, said("Go."), hi()],
    ],
    "unties the item that the backend names": [
      [thought, hi("msg_1")],
      [thought, hi()],
      { refusal },
    ],
  },
  leaves: {
    "items that follow their reasoning": [[thought, hi("msg_1"), call("fc_1")]],
    "the user's ids": [[userMessage("Go.", { id: "msg_0" })]],
  },
});
