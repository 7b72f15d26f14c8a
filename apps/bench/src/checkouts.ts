import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** A built copy of this repository. */
export interface Checkout {
  readonly label: string;
  readonly proxy: string;
  readonly cli: string;
}

export const THIS_CHECKOUT: Checkout = {
  label: "this",
  proxy: fileURLToPath(new URL("bin.js", import.meta.resolve("@callward/proxy"))),
  cli: fileURLToPath(import.meta.resolve("callward/dist/bin.js")),
};

/** @throws If the folder has no build. */
export function checkoutAt(folder: string): Checkout {
  const root = resolve(folder);
  const proxy = join(root, "apps/proxy/dist/bin.js");
  const cli = join(root, "apps/cli/dist/bin.js");
  const missing = [proxy, cli].find((file) => !existsSync(file));
  if (missing) throw new Error(`${missing} is missing. Run \`npm run build\` in ${root}.`);
  return { label: basename(root), proxy, cli };
}
