// `npm run clean`: removes build output, and Turborepo's copies of it.
import { readdirSync, rmSync } from "node:fs";

const built = ["apps", "packages", "tools"].flatMap((top) =>
  readdirSync(top, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => `${top}/${name}/dist`),
);
for (const folder of [".turbo", ...built]) rmSync(folder, { recursive: true, force: true });
