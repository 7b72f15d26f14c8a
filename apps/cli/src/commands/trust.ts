import { statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import {
  checkLayer,
  fileLayer,
  grantTrust,
  printable,
  PROJECT_FILE,
  readText,
  revokeTrust,
  snakeCase,
} from "@callward/proxy/internal";
import { UsageError } from "../exit.js";
import { print } from "../terminal.js";

/** The flags of `callward trust`. */
export interface TrustFlags {
  readonly revoke?: boolean;
}

/** `callward trust`. It reads no secret that the file names, and runs no module. */
export function trust(path: string, { revoke }: TrustFlags): void {
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  const file = resolve(isFolder ? join(path, PROJECT_FILE) : path);
  if (basename(file) !== PROJECT_FILE) {
    throw new UsageError(
      `${path}: expected a ${PROJECT_FILE} or its folder; a file that is named with --config needs no trust`,
    );
  }
  if (revoke) {
    const wasTrusted = revokeTrust(file, process.env);
    return print([printable(`${file} ${wasTrusted ? "is no longer" : "was not"} trusted.`)]);
  }
  const text = readText(file);
  const keys = Object.keys(checkLayer(fileLayer(file, text)).values).map(snakeCase);
  grantTrust(file, text, process.env);
  print([
    printable(`${file} is trusted until it changes. It sets ${keys.join(", ") || "nothing"}.`),
  ]);
}
