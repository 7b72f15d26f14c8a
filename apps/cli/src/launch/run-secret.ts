// The secret by which a launcher's proxy tells its own program from others that find its port.
import { randomBytes } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { TOKEN_HEADER } from "@callward/proxy/internal";

const SHAPE = "callward-run-[\\da-f]{64}";
const IN_PATH = new RegExp(`^/(${SHAPE}|callward-page-[\\da-f]{32})(/.*)$`, "s");
const IN_PROJECT = new RegExp(`^(${SHAPE})(.*)$`, "s");

/** The one header of Codex's built-in provider whose variable other programs seldom read. */
const PROJECT_HEADER = "openai-project";

export const newRunSecret = (): string => `callward-run-${randomBytes(32).toString("hex")}`;

/** For the status page alone. Its address is printed and given to a browser, so it must spend no key. */
export const newPageToken = (): string => `callward-page-${randomBytes(16).toString("hex")}`;

/** The proxy's address for a variable that holds a base URL. Any SDK can present the secret so. */
export const rootWith = (origin: string, secret: string | undefined): string =>
  secret ? `${origin}/${secret}` : origin;

/**
 * Moves a run's secret to the client token's header, where the proxy checks it and drops it. A
 * program that cannot be given that header has it at the start of the path, or of its project's id.
 * Gives the URL without it.
 */
export function takeRunSecret({ url = "", headers }: IncomingMessage): string {
  const [, inPath, path = url] = IN_PATH.exec(url) ?? [];
  const [, inProject, project] = IN_PROJECT.exec(String(headers[PROJECT_HEADER])) ?? [];
  if (project) headers[PROJECT_HEADER] = project;
  else if (inProject) delete headers[PROJECT_HEADER];
  const secret = inPath ?? inProject;
  if (secret) headers[TOKEN_HEADER] = secret;
  return path;
}
