// Helpers that callward's other packages share. They are no part of the public API.
export { globMatcher } from "./glob.js";
export { asList, asObject, asText, type JsonObject, objectsIn } from "./json/values.js";
export { type CodexMetadata, codexMetadataOf } from "./agents/codex.js";
export { OVERFLOW_CODE } from "./protocol/overflow.js";
export { countValues, textHoldsMoreThan } from "./json/depth.js";
export { digest } from "./json/digest.js";
export { readError } from "./protocol/errors.js";
export { explainLesson } from "./refusals/explain.js";
export { isAboutPairs } from "./refusals/wordings.js";
export { mergeSwitches, switchesOf } from "./needs/needs.js";
export { switchesSchema } from "./needs/schema.js";
export { isError, isTerminal } from "./protocol/events.js";
export { offersActingTool } from "./tools/hosted.js";
export { notify } from "./findings.js";
export { markImmutable } from "./json/memoize.js";
export { withText } from "./json/lossless.js";
export { wordsInPrompt } from "./protocol/prompt-size.js";
export { scan } from "./json/scan.js";
