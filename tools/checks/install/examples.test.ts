import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { assistantMessage, functionCall, replayOf } from "@callward/fixtures";
import { type Script, startMockUpstream } from "@callward/mock-upstream";
import { expect, onTestFinished, test } from "vitest";
import { compile, run } from "../support/run.js";
import { publicPackages, root, scratch } from "../support/workspace.js";

const readmeOf = ({ folder }: { folder: string }) => `${folder}/README.md`;

const examples = ["README.md", "docs/library.md", ...publicPackages.map(readmeOf)].flatMap(
  (page) => {
    const text = readFileSync(join(root, page), "utf8").replaceAll("\r\n", "\n");
    return [...text.matchAll(/^ *```(?:ts|typescript)\n(.*?)^ *```/gms)].map((match) => ({
      page,
      line: text.slice(0, match.index).split("\n").length,
      code: match[1]!,
    }));
  },
);

/** Unindented comments right below a line of code show what the example prints. */
const shownOutput = (code: string): string =>
  (code.match(/(?<=^(?!\/\/).+\n)(?:\/\/ .*\n)+/gm) ?? []).join("").replace(/^\/\/ /gm, "");

/** A faulty model: it calls the first tool twice, and says "Done." once it has an output. */
const script: Script = ({ offeredTools: [tool], context }) => {
  if (!tool?.name || context.some(({ type }) => type === "function_call_output")) {
    return [assistantMessage("Done.")];
  }
  const call = functionCall(tool.name, {});
  return [call, replayOf(call)];
};

test.each(publicPackages)("$folder has a README with an example", (each) => {
  const language = each.manifest.exports ? "ts" : "sh";
  expect(readFileSync(join(root, readmeOf(each)), "utf8")).toContain(`\`\`\`${language}`);
});

test.each(examples)("the example at $page line $line compiles and runs", async ({ code }) => {
  const folder = scratch("example");
  writeFileSync(join(folder, "example.mts"), code);
  await compile(["example.mts"], folder, "--types", "node", "--skipLibCheck");

  const upstream = await startMockUpstream({ script });
  onTestFinished(upstream.close);
  const env = { OPENAI_BASE_URL: upstream.url, OPENAI_API_KEY: "example", NO_COLOR: "1" };
  const printed = await run([process.execPath, "example.mjs"], folder, env);
  expect(upstream.refusals.map(({ message }) => message)).toEqual([]);
  const shown = shownOutput(code);
  if (shown) expect(printed).toBe(shown);
});
