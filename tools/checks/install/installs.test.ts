import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  copyFileSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { replayedCommand } from "@callward/fixtures";
import { startMockUpstream } from "@callward/mock-upstream";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { compile, run } from "../support/run.js";
import { checks, publicPackages, root } from "../support/workspace.js";

const outside = mkdtempSync(join(tmpdir(), "callward-install-"));
afterAll(() => rmSync(outside, { recursive: true, force: true }));

/** The environment less what the package managers that started this test put into it. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(NODE_PATH|npm_config_(user_agent|local_prefix))$/.test(name),
  ),
);
env.XDG_STATE_HOME = join(outside, "state");

function emptyProject(): string {
  const project = mkdtempSync(join(outside, "project-"));
  writeFileSync(join(project, "package.json"), "{}");
  return project;
}

/** Runs commands as they are typed in the checkout, with `project` for `~/my-project`. */
async function shell(commands: string, project: string): Promise<void> {
  const script = commands.replaceAll("~/my-project", '"$PROJECT"');
  const quiet = { npm_config_audit: "false", npm_config_fund: "false" };
  await run(["sh", "-ec", script], root, { ...env, ...quiet, PROJECT: project });
}

const documented = /^## Install$.*?^```sh\n(.*?)^```/ms.exec(
  readFileSync(join(root, "docs/library.md"), "utf8"),
)![1]!;

function installedIn(project: string): string[] {
  const { packages } = JSON.parse(readFileSync(join(project, "package-lock.json"), "utf8"));
  return Object.keys(packages).flatMap((path) => (path ? path.replace("node_modules/", "") : []));
}

function testTheCommand(project: string, bin = "node_modules/.bin/callward"): void {
  const callward = join(project, bin);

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

const CORE = ["@callward/chat", "@callward/core", "picomatch", "zod"];
const FETCH = [...CORE, "@callward/exchange", "@callward/fetch", "@callward/sse", "lru-cache"];

describe.each([
  { name: "core", needs: CORE },
  { name: "fetch", needs: FETCH },
])("@callward/$name, as docs/library.md installs it", ({ name, needs }) => {
  const project = emptyProject();
  beforeAll(() => shell(documented.replace("@callward/fetch", `@callward/${name}`), project));

  test("brings only what it needs", () => {
    expect(installedIn(project).sort()).toEqual(needs.toSorted());
  });

  test.each([
    { format: "an ES module", source: "mts", output: "mjs" },
    { format: "CommonJS", source: "cts", output: "cjs" },
  ])("hides a repeat in a program that is $format", async ({ source, output }) => {
    copyFileSync(join(checks, `samples/${name}-user.ts`), join(project, `user.${source}`));
    await compile([`user.${source}`], project);
    const printed = await run([process.execPath, `user.${output}`], project, env);
    expect(JSON.parse(printed)).toEqual({ calls: ["call_1"], rules: ["dedupe"] });
  });
});

describe("every package, from its tarball", () => {
  const project = emptyProject();
  const commands = `
    npx pnpm -r --filter './packages/*' --filter ./apps/proxy --filter ./apps/cli \\
      pack --pack-destination ~/my-project/tarballs
    cd ~/my-project && npm install ~/my-project/tarballs/*.tgz`;
  beforeAll(() => shell(commands, project));

  testTheCommand(project);

  test.each(publicPackages.map(({ manifest }) => manifest))("$name is whole", async (manifest) => {
    for (const file of ["README.md", "LICENSE"]) {
      expect(existsSync(join(project, "node_modules", manifest.name, file)), file).toBe(true);
    }
    if (manifest.exports) {
      // This fails on a top-level `await`, which `import` would let pass.
      await run([process.execPath, "-e", `require("${manifest.name}")`], project, env);
    }
  });
});

/** npm 12 runs no git dependency and no install script unless it is told to. */
const NPM_12 = "npx --yes --loglevel=error npm@12.2.3";

describe("the command, as README.md installs it, with npm 12", () => {
  const project = emptyProject();
  const [install] = /^npm run install-cli/m.exec(readFileSync(join(root, "README.md"), "utf8"))!;
  // A clone, since the install adds to its checkout.
  const commands = `
    git clone --quiet . ~/my-project/clone && cd ~/my-project/clone
    ${install.replace("npm", NPM_12)} -- --prefix ~/my-project
    cd .. && rm -rf clone`;
  beforeAll(() => shell(commands, project));
  testTheCommand(project, "bin/callward");
});

describe("from git, as last committed, with npm 12", () => {
  const project = emptyProject();
  const commands = `cd ~/my-project && ${NPM_12} install --allow-git=root "git+file://$OLDPWD"`;
  beforeAll(() => shell(commands, project));
  testTheCommand(project);
});
