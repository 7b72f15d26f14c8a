// `callward serve` in the surroundings that a service meets.
import { execFileSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { replayedCommand } from "@callward/fixtures";
import { expect, test } from "vitest";
import { folderWith, post, startBackend, startCallward, startServe } from "./support/callward.js";
import { invoke } from "./support/in-process.js";

const { request, output } = replayedCommand();

test("it serves on when the log's reader has left", async () => {
  const upstream = await startBackend({ script: () => output });
  const running = startCallward(["serve", "--port", "0", "--upstream", upstream.url]);
  const { child } = running;
  const origin = await running.printed(/http:\/\/127\.0\.0\.1:\d+(?=\s)/);
  child.stderr.destroy();
  for (let turn = 0; turn < 3; turn++) expect(await post(origin, request)).toContain("completed");
});

test.skipIf(process.platform === "win32")(
  "a secret may come from a pipe, and an empty optional variable is unset",
  async () => {
    const pipe = join(folderWith(), "token");
    execFileSync("mkfifo", [pipe]);
    const env = { CALLWARD_TOKEN_FILE: pipe, CALLWARD_STORE: "" };
    const upstream = await startBackend();
    const [{ origin }] = await Promise.all([
      startServe(upstream, [], { env }),
      writeFile(pipe, "a-token\n"),
    ]);
    expect(await post(origin, request, { "x-callward-token": "a-token" })).toContain("completed");
    expect(await post(origin, request)).toContain("callward_bad_token");
  },
);

test.each(["TOKEN_FILE", "UPSTREAM", "UPSTREAM_API_KEY", "CONFIG"])(
  "an empty CALLWARD_%s stops the start",
  async (name) => {
    const run = await invoke(["rules"], { env: { [`CALLWARD_${name}`]: "" } });
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining("it is empty") });
  },
);
