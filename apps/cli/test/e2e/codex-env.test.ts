// `$CODEX_HOME/.env`, which the real Codex loads over its environment.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startBackend } from "../support/callward.js";
import { EXEC_ARGS } from "../support/codex.js";
import { createCodexHome } from "../support/codex-home.js";
import { isProbe, launch, startCalling } from "../support/launcher.js";

async function runWith(lines: string, baseUrl: string, flags: string[] = []) {
  const home = await createCodexHome({ baseUrl });
  writeFileSync(join(home.path, ".env"), lines);
  return launch(home, [...flags, "--", ...EXEC_ARGS, "Go."]);
}

test.each(["", "no_proxy=intranet.test", "NO_PROXY=localhost", "NO_PROXY=a.test,127.0.0.0/8"])(
  "callward takes the file's forward proxy, and Codex does not, with %j",
  async (line) => {
    const upstream = await startBackend();
    const hosts = new Set<string>();
    const forward = createServer((incoming, answer) => {
      const { hostname, pathname } = new URL(incoming.url);
      hosts.add(hostname);
      const { method, headers } = incoming;
      incoming.pipe(
        request(upstream.origin + pathname, { method, headers }, (reply) =>
          reply.pipe(answer.writeHead(reply.statusCode, reply.headers)),
        ),
      );
    });
    await once(forward.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => forward.close().closeAllConnections());
    const { port } = forward.address() as AddressInfo;
    const lines = `PORT=${port}\nexport HTTP_PROXY="http://127.0.0.1:\${PORT}"\n${line}`;
    const run = await runWith(lines, upstream.url, ["--upstream", "http://backend.test/v1"]);
    expect(run.code, run.stderr).toBe(0);
    expect([...hosts]).toEqual(["backend.test"]);
  },
);

test("a NO_PROXY that would keep Codex from callward is named", async () => {
  const { url, origin } = await startBackend({ backend: "vllm" });
  expect(await runWith(`HTTP_PROXY=${origin}\nNO_PROXY=intranet.test`, url)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/add 127.0.0.1 to NO_PROXY in .*\.env/),
  });
});

test("the probe has the key that Codex takes from the file", async () => {
  const upstream = await startCalling();
  await runWith("TEST_BACKEND_KEY='a$b'", upstream.url);
  expect(upstream.turns.some(isProbe)).toBe(true);
  expect(new Set(upstream.turns.map(({ headers }) => headers.authorization))).toEqual(
    new Set(["Bearer a$b"]),
  );
});
