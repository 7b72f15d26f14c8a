import {
  assistantMessage,
  execScript,
  functionCall,
  parallelCall,
  reasoning,
  replayOf,
} from "@callward/fixtures";
import { describe, expect, test } from "vitest";
import { MODELS } from "../support/codex-home.js";
import { appendToLedger } from "../support/ledger.js";
import { MODES, rulesOf, TRANSPORTS, throughProxy } from "./support.js";

describe.each(TRANSPORTS)("Codex on %s", (transport) => {
  describe.each(MODES)("with $model", ({ model, append }) => {
    test("runs a replayed command once, and again in a later response", async () => {
      const script = [
        [reasoning(), append("a"), reasoning("Again."), replayOf(append("a"))],
        [append("a")],
      ];
      const { run, upstream } = await throughProxy({ script }, { model, transport });
      expect(run).toMatchObject({ exitCode: 0, ledger: ["a", "a"] });
      expect(upstream.turns.map((turn) => turn.transport)).toEqual(Array(3).fill(transport));
    });

    test("gives no finding in an ordinary run of several turns", async () => {
      const script = [
        [reasoning("Hm."), assistantMessage("First."), append("a")],
        [append("b")],
        [append("c")],
      ];
      const { run, findings } = await throughProxy({ script }, { model, transport });
      expect(run).toMatchObject({ exitCode: 0, ledger: ["a", "b", "c"] });
      expect(findings).toEqual([]);
    });
  });

  test("runs each operation of a parallel wrapper once", async () => {
    const calls = ["a", "a", "b"].map(appendToLedger.byCommand);
    const { run } = await throughProxy({ script: [[parallelCall(calls)]] }, { transport });
    expect([run.exitCode, run.ledger.sort()]).toEqual([0, ["a", "b"]]);
  });

  test("runs a script that came with its own name as namespace", async () => {
    const script = [[execScript("echo a >> ledger.txt", { namespace: "exec" })]];
    const { run, findings } = await throughProxy({ script }, { model: MODELS.codeMode, transport });
    expect(run).toMatchObject({ exitCode: 0, ledger: ["a"] });
    expect(rulesOf(findings)).toEqual(["self-namespace"]);
  });

  test("applies a patch that came as a function call", async () => {
    const script = [[functionCall("apply_patch", { input: appendToLedger.byPatch("a").input })]];
    expect((await throughProxy({ script }, { transport })).run).toMatchObject({
      exitCode: 0,
      ledger: ["a"],
    });
  });

  test("is stopped after five rejections of one call", async () => {
    const { run, upstream } = await throughProxy(
      { script: () => [functionCall("teleport")] },
      { transport },
    );
    expect(run.exitCode).toBe(1);
    expect(run.events.at(-1)).toMatchObject({
      type: "turn.failed",
      error: { message: expect.stringContaining('"teleport"') },
    });
    expect(upstream.turns).toHaveLength(6);
  });
});

test("a Spark model runs code in the reserved group", async () => {
  const script = [[appendToLedger.byScript("a")]];
  const { run } = await throughProxy(
    { script, backend: "spark" },
    { model: `${MODELS.codeMode}-codex-spark` },
  );
  expect(run).toMatchObject({ exitCode: 0, ledger: ["a"] });
});
