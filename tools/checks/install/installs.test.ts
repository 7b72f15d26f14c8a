import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { replayedCommand } from "@callward/fixtures";
import { startMockUpstream } from "@callward/mock-upstream";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { compile, run, tool } from "../support/run.js";
import { checks, publicPackages, root } from "../support/workspace.js";

const outside = mkdtempSync(join(tmpdir(), "callward-install-"));
afterAll(() => rmSync(outside, { recursive: true, force: true }));

/** The environment less what the package managers that started this test put into it. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(NODE_PATH|npm_config_(user_agent|local_prefix))$/.test(name),
  ),
);

function emptyProject(): string {
  const project = mkdtempSync(join(outside, "project-"));
  writeFileSync(join(project, "package.json"), "{}");
  return project;
}

const install = (project: string, specs: readonly string[]) =>
  run(["npm", "install", "--no-audit", "--no-fund", ...specs], project, env);

function testTheCommand(project: string): void {
  const callward = join(project, "node_modules/.bin/callward");

  test("callward demo runs", async () => {
    expect(await run([callward, "demo"], project, env)).toContain("dedupe");
  });

  test("callward serve guards a request, shows its status page and stops", async () => {
    const { request, output, intended } = replayedCommand();
    const upstream = await startMockUpstream({ script: [output] });
    onTestFinished(upstream.close);
    const args = ["serve", "--port", "0", "--upstream", upstream.url];
    const proxy = spawn(callward, args, { cwd: project, env });
    onTestFinished(() => void proxy.kill("SIGKILL"));
    let printed = "";
    for (const stream of [proxy.stdout, proxy.stderr]) stream.on("data", (s) => (printed += s));
    const origin = await vi.waitFor(
      () =>
        printed.match(/http:\/\/127\.0\.0\.1:\d+/g)?.find((each) => each !== upstream.origin) ??
        expect.fail(`The proxy printed no address:\n${printed}`),
      { timeout: 60_000 },
    );

    const answer = await fetch(`${origin}/v1/responses`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ ...request, stream: false }),
    });
    expect((await answer.json()).output).toHaveLength(intended.length);

    const page = await fetch(origin);
    expect([page.status, page.headers.get("content-type")]).toEqual([
      200,
      expect.stringContaining("text/html"),
    ]);
    for (const [, asset] of (await page.text()).matchAll(/(?:src|href)="(?!data:|#)([^"]+)"/g)) {
      expect((await fetch(new URL(asset!, page.url))).status, asset).toBe(200);
    }

    proxy.kill("SIGTERM");
    expect(await once(proxy, "exit")).toEqual([0, null]);
  });
}

describe("from the packed tarballs", () => {
  const project = emptyProject();

  beforeAll(async () => {
    const tarballs = mkdtempSync(join(outside, "tarballs-"));
    for (const { folder } of publicPackages) {
      await run([tool("pnpm"), "pack", "--pack-destination", tarballs], join(root, folder));
    }
    await install(
      project,
      readdirSync(tarballs).map((name) => join(tarballs, name)),
    );
  });

  testTheCommand(project);

  test.each(publicPackages.map(({ manifest }) => manifest))("$name is whole", async (manifest) => {
    for (const file of ["README.md", "LICENSE"]) {
      expect(existsSync(join(project, "node_modules", manifest.name, file)), file).toBe(true);
    }
    if (manifest.exports) {
      await run([process.execPath, "-e", `import("${manifest.name}")`], project, env);
    }
  });

  test("a TypeScript program that imports @callward/core compiles and runs", async () => {
    copyFileSync(join(checks, "samples/consumer.mts"), join(project, "consumer.mts"));
    await compile(["consumer.mts"], project);
    const printed = await run([process.execPath, "consumer.mjs"], project, env);
    expect(JSON.parse(printed)).toEqual({ calls: 1, rules: ["dedupe"] });
  });
});

describe("from git, as last committed", () => {
  const project = emptyProject();
  beforeAll(() => install(project, [`git+${pathToFileURL(root).href}`]).then(() => {}));
  testTheCommand(project);
});
