import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { functionCall } from "@callward/fixtures";
import { startMockUpstream } from "@callward/mock-upstream";
import { expect, onTestFinished, test } from "vitest";
import { runTrial } from "../src/run.js";
import { sandboxFault } from "../src/sandbox.js";
import type { Task } from "../src/tasks.js";

test.skipIf(sandboxFault())(
  "Codex does a task in the sandbox, and a repair is counted",
  async () => {
    const out = mkdtempSync(join(tmpdir(), "callward-eval-out-"));
    onTestFinished(() => rmSync(out, { recursive: true }));
    // The file gets the sandbox's network devices, and a line more if this test's folder is in sight.
    const command = `(tail -n +3 /proc/net/dev | cut -d: -f1; ls -d ${out}) > seen.txt`;
    const mock = await startMockUpstream({
      backend: "ollama",
      script: [[functionCall("exec_command", { command })]],
    });
    onTestFinished(mock.close);
    const task: Task = {
      id: "look",
      kind: "command",
      prompt: "Look around.",
      expect: { "seen.txt": /^\s*lo\n$/ },
    };

    const backend = { name: "mock", url: mock.url, model: "mock" };
    const result = await runTrial({ agent: "codex", arm: "callward", task, seed: 1 }, backend, out);

    expect(result.fault).toBeUndefined();
    expect(result).toMatchObject({
      end: "answer",
      requests: 2,
      broken: 1,
      repaired: 1,
      wronglyRepaired: 0,
    });
  },
);
