// What a call may change. `dedupe` needs this to tell a replay from a repeat that the model meant.
import { digest } from "../json/digest.js";
import { parseJson } from "../json/lossless.js";
import { asObject, asText, type JsonObject } from "../json/values.js";
import { payloadText } from "../protocol/calls.js";
import { isNamedAsRead, isNamedAsWait } from "./harmless-names.js";
import { comparisonFor, operationOf, toolOf, type Toolset } from "./operation.js";
import { filesInPatch, isPatchTool } from "../tools/patches.js";

/** A call that may change something. It holds only hashes, so that it can be stored. */
export interface Effect {
  /** The key of its operation. */
  readonly key: string;
  /** Whether its tool is on the side-effect list. No other call is ever hidden as a replay. */
  readonly isListed: boolean;
  /** The position of its item in the backend's output. */
  readonly position: number;
  /** Equal for the members of one parallel batch, which have no order. */
  readonly batch?: number | undefined;
  /** The hosted agent that made the call. */
  readonly agent?: string | undefined;
  /** Set if it writes these files and does nothing else. See `fileKey`. */
  readonly files?: readonly string[] | undefined;
  /** Set if it types into this terminal session. */
  readonly session?: string | undefined;
}

/** Gives `undefined` for a call that only reads or waits. An unknown tool may change anything. */
export function effectOf(
  call: JsonObject,
  place: Pick<Effect, "position" | "batch" | "agent">,
  tools: Toolset,
  document?: unknown,
): Effect | undefined {
  const { key, hasSideEffect, isPoll, isRead } = operationOf(call, tools, document);
  const tool = toolOf(call, tools.catalog);
  if (!hasSideEffect) {
    const isHarmless = isPoll || isRead || isNamedAsRead(tool) || isNamedAsWait(tool);
    return isHarmless ? undefined : { ...place, key, isListed: false };
  }
  const { file, session } = comparisonFor(call, tools) ?? {};
  const text = payloadText(call);
  const args = asObject(parseJson(text));
  const paths = isPatchTool(tool)
    ? [asText(args?.path) ?? [], ...Object.values(args ?? [text]).map(filesInPatch)].flat()
    : [asText(file && args?.[file]) ?? []].flat();
  return {
    ...place,
    key,
    isListed: true,
    files: paths.length > 0 ? paths.map(fileKey) : undefined,
    session: session && digest(String(args?.[session])),
  };
}

/** A hash for each step of the path, last step first: the key of `a.ts` begins that of `src/a.ts`. */
function fileKey(path: string): string {
  const steps = path.toLowerCase().split(/[\\/]/).reverse();
  const known = steps.slice(0, [...steps, ".."].indexOf(".."));
  return known.flatMap((step) => (/^[.~]?$/.test(step) ? [] : digest(step).slice(0, 8))).join("");
}

/** Whether both only write files, and no file is in both, however its path is spelled. */
export const writeOtherFiles = (one: Effect, other: Effect): boolean =>
  one.files?.every((a) => other.files?.every((b) => !a.startsWith(b) && !b.startsWith(a))) ?? false;
