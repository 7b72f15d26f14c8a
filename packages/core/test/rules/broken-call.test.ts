import { functionCall } from "@callward/fixtures";
import { expect, test } from "vitest";
import { deliver } from "../support/reply.js";

const rulesFor = (args: string) => {
  const { findings, isUntouched } = deliver([functionCall("exec_command", args)]);
  return { rules: findings.map(({ rule }) => rule), isUntouched };
};

test.each(["{cmd: ls}", '{"cmd":"rm -r bu', "[1]", "{}", '{"cmd":["ls"]}', '{"cmd":null}'])(
  "reports %s, and passes it on as it came",
  (args) => expect(rulesFor(args)).toEqual({ rules: ["broken-call"], isUntouched: true }),
);

test.each(['{"cmd":"ls"}', '{"cmd":"ls","workdir":null}', '{"command":"ls",}'])(
  "says nothing of %s, which is sound or was repaired",
  (args) => expect(rulesFor(args).rules).not.toContain("broken-call"),
);
