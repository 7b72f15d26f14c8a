import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Extractor, ExtractorConfig } from "@microsoft/api-extractor";
import { expect, test } from "vitest";
import { checks, publicPackages, root, scratch } from "../support/workspace.js";

function extract(folder: string): { report: string; leaks: string[] } {
  const projectFolder = join(root, folder);
  const entry = join(projectFolder, "dist/index.d.ts");
  const output = scratch("api");
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(projectFolder, "package.json"),
    configObject: {
      projectFolder,
      mainEntryPointFilePath: entry,
      newlineKind: "lf",
      compiler: {
        overrideTsconfig: {
          files: [entry],
          compilerOptions: { module: "nodenext", target: "es2023", strict: true },
        },
      },
      apiReport: {
        enabled: true,
        reportFileName: "report",
        includeForgottenExports: true,
        reportFolder: output,
        reportTempFolder: output,
      },
      messages: {
        extractorMessageReporting: { default: { logLevel: "none", addToApiReportFile: false } },
      },
    },
  });
  const leaks: string[] = [];
  Extractor.invoke(config, {
    localBuild: true,
    messageCallback(message) {
      message.handled = true;
      if (message.messageId === "ae-forgotten-export") leaks.push(message.text);
    },
  });
  return { report: readFileSync(join(output, "report.api.md"), "utf8"), leaks };
}

const libraries = publicPackages.filter(
  ({ folder, manifest }) => manifest.exports && !/fixtures|mock/.test(folder),
);

test.each(libraries.map(({ folder }) => folder))(
  "the API of %s is documented, self-contained and as reported (npm run update-api)",
  async (folder) => {
    const { report, leaks } = extract(folder);
    const undocumented = report.match(/(?<=^\/\/ @public \(undocumented\)\n).*/gm) ?? [];
    expect.soft(undocumented).toEqual([]);
    expect.soft(leaks).toEqual([]);
    await expect(report).toMatchFileSnapshot(join(checks, "api", `${basename(folder)}.api.md`));
  },
);
