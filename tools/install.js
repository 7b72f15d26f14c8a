// `npm run install-cli`: builds the `callward` command as one bundle, and installs that globally.
// Other arguments go to `npm install`, such as `--prefix`.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const { name, version, type, license, engines, bin, files, dependencies, packageManager } =
  manifest;
const folder = mkdtempSync(join(tmpdir(), "callward-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

function node(args, cwd) {
  const { status } = spawnSync(process.execPath, args, { cwd, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

// `npm` is a batch file on Windows, so this runs its script.
const npm = (args, cwd) => node([process.env.npm_execpath, ...args], cwd);

console.log("1/3 Fetching what the build needs");
npm(["exec", "--yes", "--", packageManager, "install", "--frozen-lockfile", "--filter", name]);

console.log("2/3 Building");
node(["tools/bundle.js", join(folder, "dist")]);
// Without the workspace's scripts, there is none for npm to run, or to warn of.
const packed = { name, version, type, license, engines, bin, files, dependencies };
writeFileSync(join(folder, "package.json"), JSON.stringify(packed));
npm(["pack", "--loglevel=warn"], folder);

console.log("3/3 Installing");
npm(["install", "--global", join(folder, `${name}-${version}.tgz`), ...process.argv.slice(2)]);
console.log("Done. Try: callward demo");
