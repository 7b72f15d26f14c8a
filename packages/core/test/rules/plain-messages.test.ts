import { said, testRequestRule } from "../support/request.js";

const image = { type: "input_image", image_url: "data:image/png;base64,AAAA" };

testRequestRule("plain-messages", {
  changes: {
    "joins a list of texts": [[said("One.", "Two.")], [{ ...said(), content: "One.\nTwo." }]],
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
    "a message with an image": [[{ role: "user", content: [image] }]],
    "a refusal": [[{ role: "assistant", content: [{ type: "refusal", refusal: "No." }] }]],
  },
});
