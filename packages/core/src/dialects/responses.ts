import { printJson } from "../json/lossless.js";
import type { Dialect } from "./dialect.js";

/** OpenAI's Responses API, which is the form that the rules work on. */
export const responses: Dialect = {
  name: "responses",
  path: "/responses",
  needs: {},
  essentialRules: new Set(),
  skippedRules: new Set(),
  lacks: {},
  encode: (body) => ({ body }),
  print: (body) => printJson(body),
  placesIn: () => [],
};
