import { reasoning } from "@callward/fixtures";
import { testRequestRule } from "../support/request.js";

testRequestRule("reasoning-encrypted", {
  changes: {
    "keeps the rest": [[reasoning("Hm.")], [reasoning("Hm.", { encrypted_content: undefined })]],
  },
  leaves: {
    "an item with none": [[reasoning("Hm.", { encrypted_content: null })]],
    "a compaction": [[{ type: "compaction", encrypted_content: "opaque" }]],
  },
});
