import { execFileSync } from "node:child_process";
import { customCall, customTool, functionCall, functionTool, request } from "@callward/fixtures";
import { expect, test } from "vitest";
import { deliver, expectUntouched, fixes } from "../support/reply.js";

const PATCH =
  "*** Begin Patch\n*** Add File: a.sh\n+PATCH\n+$(echo ran) `echo ran` \\n\n*** End Patch\n";
const parameters = { type: "object", properties: { cmd: { type: "string" } } };
const shell = functionTool("exec_command", { parameters });
const offering = (...tools: object[]) => ({ request: request({ tools }) });
const call = functionCall("apply_patch", { command: ["apply_patch", PATCH] });

test.each([call, functionCall("functions.apply_patch", { input: PATCH })])(
  "a shell gets the whole patch as data (%#)",
  (sent) => {
    const { output, findings } = deliver([sent], offering(shell));
    expect(output).toMatchObject([{ name: "exec_command", call_id: sent.call_id }]);
    expect(fixes(findings)).toContain("patch-command");
    const script = `apply_patch() { cat; }\n${JSON.parse(output[0].arguments).cmd}`;
    expect(execFileSync("sh", ["-c", script], { encoding: "utf8" })).toBe(PATCH);
  },
);

test.each([
  ["a patch that was cut", functionCall("apply_patch", { input: PATCH.slice(0, -4) }), [shell]],
  [
    "a patch for another folder",
    functionCall("apply_patch", { input: PATCH, workdir: "/a" }),
    [shell],
  ],
  ["a custom call, which Codex applies", customCall("apply_patch", PATCH), [shell]],
  [
    "a call to the client's own patch tool",
    customCall("apply_patch", PATCH),
    [shell, customTool("apply_patch")],
  ],
  [
    "a patch where the shell has no heredoc",
    call,
    [{ ...shell, description: "Runs a PowerShell command." }],
  ],
  ["a patch where the shell is another agent's", call, [functionTool("bash", { parameters })]],
])("leaves %s alone", (_, sent, tools) => expectUntouched([sent], offering(...tools)));
