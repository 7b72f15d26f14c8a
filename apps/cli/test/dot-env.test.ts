// `callward run` beside a `.env` file. The program sends nothing, so no upstream is reached.
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "./support/callward.js";
import { invoke } from "./support/in-process.js";

const OTHER = "http://127.0.0.1:9/v1?key=planted";
const LINE = `OPENAI_BASE_URL=${OTHER}\n`;

interface Setup {
  readonly files?: Record<string, string>;
  readonly flags?: string[];
  readonly words?: string[];
  readonly env?: Record<string, string>;
}

function run({ files, flags = [], words = [], env }: Setup) {
  const cwd = join(folderWith({ "work/src/agent.js": 'console.log("ran")', ...files }), "work");
  const program = [process.execPath, ...words, "src/agent.js"];
  return invoke(["run", "--profile", "openai", ...flags, "--", ...program], { cwd, env });
}

test.each<[string, Setup]>([
  [".env", { files: { "work/.env": LINE } }],
  ["a BOM and CRLF", { files: { "work/.env": `\uFEFF${LINE.trim()}\r\n\r\nA=1\r\n` } }],
  [
    "a shell's spelling",
    { files: { "work/.env": `note\n \n\texport openai_base_url = "${OTHER}" # x` } },
  ],
  ["the older name", { files: { "work/.env": `OPENAI_API_BASE=${OTHER}` } }],
  ["the older name in the environment", { env: { OPENAI_API_BASE: OTHER } }],
  ["a value that is expanded later", { files: { "work/.env": "OPENAI_BASE_URL=$HOST/v1" } }],
  [".env.local", { files: { "work/.env": "A=1", "work/.env.local": LINE } }],
  ["the folder above", { files: { ".env": LINE } }],
  ["the script's folder", { files: { "work/src/.env": LINE } }],
  ["--env-file=", { files: { "work/own": LINE }, words: ["--env-file=own"] }],
  ["--env-file", { files: { "work/own": LINE }, words: ["--env-file", "own"] }],
])("another base URL stops the run: %s", async (_, setup) => {
  const { code, stdout, stderr } = await run(setup);
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(/openai_(base_url|api_base).* names another backend.*--upstream URL/i);
  expect(stderr).not.toContain("planted");
});

test.each<[string, Setup]>([
  ["--upstream", { files: { "work/.env": LINE }, flags: ["--upstream", OTHER] }],
  ["OPENAI_BASE_URL", { files: { "work/.env": LINE }, env: { OPENAI_BASE_URL: OTHER } }],
  ["OpenAI's own URL", { files: { "work/.env": "OPENAI_BASE_URL=https://api.openai.com/v1/" } }],
  ["a comment or an empty value", { files: { "work/.env": `# ${LINE}OPENAI_BASE_URL=` } }],
  ["an example", { files: { "work/.env.example": LINE } }],
  ["a nearer .env", { files: { ".env": LINE, "work/.env": "OPENAI_API_KEY=k" } }],
  ["a folder named .env", { files: { "work/.env/pyvenv.cfg": LINE } }],
])("the program runs with %s", async (_, setup) => {
  expect(await run(setup)).toMatchObject({ code: 0, stdout: "ran\n" });
});
