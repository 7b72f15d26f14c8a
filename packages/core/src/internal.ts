// Helpers that callward's other packages share. They are no part of the public API.
export { globMatcher } from "./glob.js";
export { asList, asObject, asText, type JsonObject, objectsIn } from "./json/values.js";
export { holdsRoundedNumber } from "./json/numbers.js";
export { countValues, textHoldsMoreThan } from "./json/depth.js";
export { digest, measure } from "./json/digest.js";
export { readError } from "./refusals/read-error.js";
export { explainLesson } from "./lessons/explain.js";
export { isAboutPairs } from "./lessons/wordings.js";
export { mergeSwitches } from "./profiles/profile.js";
export { switchesSchema } from "./profiles/switches-schema.js";
export { isError, isTerminal } from "./protocol/events.js";
export { offersActingTool } from "./tools/hosted.js";
export { MAX_TOOL_LENGTH, notify } from "./rules/rulebook.js";
export { markLasting } from "./json/lasting.js";
export { withText } from "./json/lossless.js";
export { wordsInPrompt } from "./protocol/prompt-size.js";
