import { testRequestRule } from "../support/request.js";

testRequestRule("drop-fields", {
  profile: { dropFields: ["reasoning.summary", "store"] },
  changes: {
    "removes a field that is false": [{ store: false }, {}],
    "removes a nested field only": [
      { reasoning: { effort: "low", summary: "auto" } },
      { reasoning: { effort: "low" } },
    ],
  },
  leaves: {
    "a null parent": [{ reasoning: null }],
    "the same name elsewhere": [{ summary: "auto", metadata: { store: "1" } }],
  },
});
