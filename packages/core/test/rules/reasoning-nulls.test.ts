import { assistantMessage, reasoning } from "@callward/fixtures";
import { testRequestRule } from "../support/request.js";

testRequestRule("reasoning-nulls", {
  changes: {
    "removes them": [[reasoning("Hm.", { content: null, status: null })], [reasoning("Hm.")]],
    "empties the summary": [[reasoning(undefined, { summary: null })], [reasoning()]],
  },
  leaves: { "other items": [[reasoning("Hm."), assistantMessage("Hi.", { phase: null })]] },
});
