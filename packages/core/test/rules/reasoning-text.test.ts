import { reasoning } from "@callward/fixtures";
import { said, testRequestRule } from "../support/request.js";

const content = [{ type: "reasoning_text", text: "Hm." }];

testRequestRule("reasoning-text", {
  changes: {
    "uses the summary": [[reasoning("Hm.", { content: null })], [reasoning("Hm.", { content })]],
    "removes an item with no text": [[reasoning(), said("Go.")], [said("Go.")]],
  },
  leaves: { "an item with content": [[reasoning("In short.", { content })]] },
});
