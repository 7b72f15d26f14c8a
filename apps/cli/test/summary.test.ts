import { expect, test, vi } from "vitest";
import { Summary } from "../src/launch/summary.js";

function shownAfter(...turns: object[]): string {
  const summary = new Summary();
  for (const { reason, ...turn } of turns) {
    summary.addTurn({ outcome: "completed", lessons: [], findings: [], ...turn }, { reason });
  }
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  summary.show(["A cause."]);
  const shown = write.mock.calls.join("");
  write.mockRestore();
  return shown;
}

const finding = (rule: string, more = {}) => ({ rule, action: "fixed", message: "Done.", ...more });

test("a rare incident shows, however many lines came before it", () => {
  const frequent = Array.from({ length: 20 }, (_, at) => finding("dedupe", { tool: `tool_${at}` }));
  const findings = [...frequent, finding("cut-prompt"), finding("cut-prompt")];
  expect(shownAfter({ findings })).toMatch(
    /22 incidents.*2× .*cut-prompt.*: Done\.\n +and 8 more\n$/s,
  );
});

test("routine rewrites take one line, and are no incidents", () => {
  const findings = ["hoist-tools", "system-first"].map((rule) =>
    finding(rule, { isRoutine: true }),
  );
  expect(shownAfter({ findings }, { findings })).toBe(
    "callward: 2 turns (2 completed), no incidents.\n      routine: hoist-tools, system-first\n",
  );
});

test("a repeat that was not guarded shows with its tool and its cure", () => {
  const message = 'side_effects = ["deploy"] would run it once.';
  const repeat = { action: "reported", tool: "deploy", message, isRoutine: true };
  expect(shownAfter({ findings: [finding("repeated-call", repeat)] })).toBe(
    `callward: 1 turn (1 completed), no incidents.\n   1× reported repeated-call (deploy): ${message}\n`,
  );
});

test("a failure shows with its cause, the backend's words as text, and the next step", () => {
  const refused = { outcome: "refused", status: 401, reason: "Bad \u001b[2Jkey" };
  expect(shownAfter(refused, refused, { outcome: "cancelled" }).split("\n")).toEqual([
    "callward: 3 turns (0 completed, 2 failed, 1 cancelled), no incidents.",
    "   2× refused: The backend answered HTTP 401.",
    '      "Bad \\u{1b}[2Jkey"',
    "      Check the API key, or log in again.",
    "",
  ]);
});

test("a prewarm alone is no traffic", () => {
  expect(shownAfter({ isPrewarm: true })).toMatch(
    /^callward: no request came.*\n {2}- A cause\.\n$/,
  );
});
