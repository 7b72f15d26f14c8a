import type { z } from "zod";
import { printable } from "../monitor/log.js";

/** A setting that the proxy cannot start with. The message is one line, meant for a person. */
export class ConfigError extends Error {
  override readonly name: string = "ConfigError";

  constructor(message: string) {
    super(printable(message));
  }
}

const KINDS: Readonly<Record<string, string>> = {
  string: "text in quotes",
  number: "a whole number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a table",
  record: "a table",
};

/** Words zod's issues as what was expected. None quotes the value, which may be a secret. */
export const expectation: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case "invalid_type":
      return issue.input === undefined
        ? "expected a value, but it is missing"
        : `expected ${KINDS[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return `expected one of ${issue.values.join(", ")}`;
    case "invalid_key":
      return issue.issues[0]?.message;
    case "too_small":
      return issue.origin === "string"
        ? "expected a value, but it is empty"
        : `expected at least ${issue.minimum}`;
    case "too_big":
      return `expected at most ${issue.maximum}`;
    default:
      return undefined;
  }
};
