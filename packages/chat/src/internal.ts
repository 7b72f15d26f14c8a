// What callward's core shares with this package. It is no part of the public API.
export { argumentsOf, type Call, Calls } from "./reply/calls.js";
export { COMPLETED, endingOfError, endingOfFinish, isLimit, usageOf } from "./reply/ending.js";
export { wordsIn } from "./reply/reasoning.js";
