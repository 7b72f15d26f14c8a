import { execCommand, type Item, outputFor } from "@callward/fixtures";
import { said, testRequestRule } from "../support/request.js";

const HEADING = "Output of an earlier tool call that is no longer in this history:";
const call = execCommand("ls");
const output = outputFor(call, "a.txt");
const message = said(HEADING, "a.txt");
const image = { type: "input_image", image_url: "data:image/png;base64,AAAA" };
const referred = [
  { ...said("Go."), id: "msg_1" },
  { type: "item_reference", id: "msg_1" },
];
const chained = (item: Item) => ({ previous_response_id: "resp_1", input: [item] });

testRequestRule("orphan-output", {
  changes: {
    "keeps the text": [[output], [message]],
    "sees through a reference to an item that is there": [
      [...referred, output],
      [...referred, message],
    ],
    "keeps an image": [
      [outputFor(call, [image])],
      [{ ...message, content: [{ type: "input_text", text: HEADING }, image] }],
    ],
    "keeps a second answer": [
      [call, outputFor(call), output],
      [call, outputFor(call), message],
    ],
    "takes an output before its call for an orphan": [
      [output, call],
      [message, call],
    ],
    "takes an output with no call_id for one, even on a chain": [
      chained({ ...output, call_id: "" }),
      chained(message),
    ],
  },
  leaves: {
    "a pair": [[call, output]],
    "a chained request": [chained(output)],
    "a conversation": [{ conversation: { id: "conv_1" }, input: [output] }],
    "a call that is referred to": [[{ type: "item_reference", id: "fc_1" }, output]],
  },
});
