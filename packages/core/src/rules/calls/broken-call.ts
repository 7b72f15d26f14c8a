import { nestsDeeperThan } from "../../json/depth.js";
import { parseJson } from "../../json/lossless.js";
import { asObject, isObject, type JsonObject } from "../../json/values.js";
import { isFinished, payloadText } from "../../protocol/calls.js";
import { identityOfCall } from "../../protocol/identity.js";
import { MAX_DEPTH } from "../../operations/operation.js";
import { meetsSchema } from "../../schema/check.js";
import type { ItemRule } from "../reply-rule.js";

export const brokenCall: ItemRule = {
  id: "broken-call",
  summary: "Report arguments that are still broken after every repair.",
  onlyReports: true,
  start: ({ catalog }) => ({
    mayChange: () => false,
    inspect(call) {
      if (call.type !== "function_call" || !isFinished(call)) return undefined;
      const args = parseJson(payloadText(call));
      if (!isObject(args)) return { problem: "The call's arguments are not a JSON object" };
      const schema = asObject(catalog.find(identityOfCall(call))?.declaration.parameters);
      if (!schema || nestsDeeperThan(MAX_DEPTH, args)) return undefined;
      const isSound = [args, withoutNulls(args)].some((each) =>
        meetsSchema(JSON.stringify(each), schema),
      );
      return isSound
        ? undefined
        : { problem: "The call's arguments do not meet the tool's schema" };
    },
  }),
};

/** Clients read `null` for an optional argument as its absence. */
const withoutNulls = (args: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));
