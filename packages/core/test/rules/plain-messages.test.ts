import { said, testRequestRule } from "../support/request.js";

const image = { type: "input_image", image_url: "data:image/png;base64,AAAA" };

testRequestRule("plain-messages", {
  changes: {
    "joins a list of texts": [[said("One.", "Two.")], [{ ...said(), content: "One.\nTwo." }]],
    "gives an earlier answer its type": [
      [{ role: "assistant", content: "Sending." }],
      [{ role: "assistant", content: "Sending.", type: "message" }],
    ],
    "leaves out an empty answer": [
      [
        { role: "user", content: "Go." },
        { role: "assistant", content: [] },
      ],
      [{ role: "user", content: "Go." }],
    ],
  },
  leaves: {
    "a string, even an empty one of the user's": [[{ role: "user", content: "" }]],
    "an answer that has a type": [[{ type: "message", role: "assistant", content: "Sent." }]],
    "a message with an image": [[{ role: "user", content: [image] }]],
    "a refusal": [[{ role: "assistant", content: [{ type: "refusal", refusal: "No." }] }]],
  },
});
