import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { publicPackages, root } from "../support/workspace.js";

const read = (file: string): string => readFileSync(join(root, file), "utf8");

const filesIn = (folder: string, extension: string): string[] =>
  readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(extension))
    .map((name) => join(folder, name));

const proseOf = (page: string): string => read(page).replace(/^ *```.*?^ *```/gms, "");

const captured = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map(([, part = ""]) => part);

/** As GitHub derives them from the headings. */
const anchorsOf = (page: string): string[] =>
  captured(proseOf(page), /^#+ (.+)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

const pages = [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  "SECURITY.md",
  ...filesIn("docs", ".md"),
  ...publicPackages.map(({ folder }) => `${folder}/README.md`),
];

const source = publicPackages
  .flatMap(({ folder }) => filesIn(`${folder}/src`, ".ts"))
  .map(read)
  .join("\n");

test.each(pages)("the links in %s lead somewhere", (page) => {
  const broken = captured(proseOf(page), /\]\((?!https?:)([^)]+)\)/g).filter((link) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test("the pages that the source names exist", () => {
  const named = captured(source, /(?<!\/)\b(docs\/[\w-]+\.md)/g);
  expect(named.filter((page) => !pages.includes(page))).toEqual([]);
});

test("docs/troubleshooting.md explains each error code", () => {
  // The histograms' names have the same prefix.
  const codes = captured(source, /(?:"callward_|forbidden\(\s*")(\w+)(?<!_seconds)"/g);
  expect(codes).toEqual(expect.arrayContaining(["bad_token", "foreign_host"]));
  const page = read("docs/troubleshooting.md");
  expect(codes.filter((code) => !page.includes(`\`${code}\``))).toEqual([]);
});
