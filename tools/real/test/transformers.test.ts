// A server that callward does not know, with no profile.
import { symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { callward, folderWith, startServe } from "callward/test/support/callward.js";
import { CODEX_SCRIPT, EXEC_ARGS, runCodex } from "callward/test/support/codex.js";
import { createCodexHome } from "callward/test/support/codex-home.js";
import { doctor } from "callward/test/support/doctor.js";
import { LEDGER_FILE } from "callward/test/support/ledger.js";
import { expect, test } from "vitest";
import { called, type Script } from "../src/model/script.js";
import { MODEL } from "../src/server.js";
import { startTransformers } from "../src/transformers.js";

const TASK = "Fill in the ledger.";
const HOUSE_RULE = "Keep every entry short.";
const config = { developer_instructions: HOUSE_RULE };

const append = (line: string) => ({
  name: "exec_command",
  args: { cmd: `echo ${line} >> ${LEDGER_FILE}` },
});

// The ledger tells whether the developer's message was in the prompt.
const script: Script = [
  { when: "Answer with the word OK", say: "OK" },
  { when: "Call the tool", call: { name: "look_up", args: { query: "otter" } } },
  { when: TASK, call: append("uninstructed") },
  { when: HOUSE_RULE, call: append("instructed") },
  { when: called("exec_command"), say: "The ledger is full." },
];

test("the launcher finds what transformers serve drops, and a second launch knows it", async () => {
  const { url } = await startTransformers({ script });
  const home = await createCodexHome({ baseUrl: url, model: MODEL, config });
  const bin = folderWith();
  symlinkSync(CODEX_SCRIPT, join(bin, "codex"));
  const PATH = [bin, dirname(process.execPath), home.env.PATH].join(delimiter);
  const options = { cwd: home.cwd, env: { ...home.env, PATH, XDG_STATE_HOME: folderWith() } };
  const launch = () => callward(["codex", "--", ...EXEC_ARGS, TASK], options);

  const first = await launch();
  expect(first.code, first.stdout + first.stderr).toBe(0);
  expect(first.stderr).toContain("Developer messages: dropped silently.");
  expect(first.stderr).toContain("fixed learn");

  const second = await launch();
  expect(second.stderr).toContain("2 turns (2 completed), no incidents.");
  expect(second.stderr).not.toContain("checking what");
  expect(await home.readLedger()).toEqual(["instructed", "instructed"]);
  expect((await callward(["lessons"], options)).stdout).toMatch(
    /launcher +Developer messages.*refusal .*client_metadata/s,
  );
});

test("serve uses what doctor found on transformers serve", async () => {
  const { url } = await startTransformers({ script });
  const env = { XDG_STATE_HOME: folderWith() };
  const baseUrl = `${(await startServe({ url }, [], { env })).origin}/v1`;
  const ledger = async () => (await runCodex({ baseUrl, model: MODEL, config }, TASK)).ledger;
  expect(await ledger()).not.toContain("instructed");

  const run = await doctor(["--upstream", url, "-m", MODEL], { env });
  expect(run.table["developer-messages"]).toEqual(["fail: dropped silently", "ok: works"]);
  expect(run, JSON.stringify(run.table)).toMatchObject({ code: 0, saved: true });
  expect(await ledger()).toEqual(["instructed"]);
});
