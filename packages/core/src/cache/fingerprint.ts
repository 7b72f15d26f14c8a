import { digest, measure } from "../json/digest.js";
import { memoized } from "../json/memoize.js";
import { asList, asObject, isObject, type JsonObject } from "../json/values.js";
import { identityOfDeclaration, labelOf } from "../protocol/identity.js";
import { itemType } from "../protocol/item-types.js";
import { isUserMessage } from "../protocol/outputs.js";
import { isModelOutput } from "../protocol/pairing.js";
import {
  type CachePrefix,
  isDeferred,
  itemsOf,
  normalizeItem,
  normalizeTools,
  settingsOf,
  UNREAD_FIELDS,
} from "./prefix.js";

export interface ToolPrint {
  readonly label: string;
  readonly at: readonly number[];
  readonly hash: string;
  readonly size: number;
  readonly isDeferred: boolean;
}

type Role = "user" | "model" | "spawn" | "output" | "compaction" | "other";

export type ItemPrint = readonly [
  role: Role,
  hash: string,
  size: number,
  tools?: readonly ToolPrint[],
];

export interface Print extends Fingerprint {
  readonly version: 1;
  readonly fields: readonly (readonly [name: string, hash: string, size: number])[];
  readonly tools: readonly ToolPrint[];
  readonly items: readonly ItemPrint[];
  /** How many of the items the last request held. The rest are its response's output. */
  readonly sent: number;
}

/**
 * A prefix as hashes: plain JSON with the cache key and tool names, and no other content.
 * Store it as it is, and treat everything but these members as opaque.
 */
export interface Fingerprint {
  readonly version: number;
  /** `prompt_cache_key`. */
  readonly key?: string | undefined;
}

/** Bounds the memory. A break after this many items loses only a small share of the prefix. */
const MAX_ITEMS = 4096;

const isListOf = (list: unknown, isEntry: (entry: unknown) => boolean): boolean =>
  Array.isArray(list) && list.every(isEntry);

/** Fields and items both begin with a word, a hash and a size. */
const isHashed = (entry: unknown): entry is unknown[] =>
  Array.isArray(entry) &&
  typeof entry[0] === "string" &&
  typeof entry[1] === "string" &&
  typeof entry[2] === "number";

function isToolPrint(entry: unknown): boolean {
  const { label, at, hash, size } = asObject(entry) ?? {};
  return isHashed([label, hash, size]) && isListOf(at, Number.isInteger);
}

/** Checked by hand, since a schema library would take as long as the hashing. */
export function readPrint(fingerprint: Fingerprint | undefined): Print | undefined {
  const { version, key = "", fields, tools, items, sent } = asObject(fingerprint) ?? {};
  const isItem = (item: unknown): boolean => isHashed(item) && isListOf(item[3] ?? [], isToolPrint);
  const isReadable =
    typeof key === "string" &&
    isListOf(fields, isHashed) &&
    isListOf(tools, isToolPrint) &&
    isListOf(items, isItem) &&
    Number.isInteger(sent) &&
    Number(sent) >= 0 &&
    Number(sent) <= asList(items).length;
  if (version !== 1 || !isReadable) return undefined;
  const print = fingerprint as Print;
  // Earlier releases stored hashes of some fields that are now ignored.
  return { ...print, fields: print.fields.filter(([name]) => !UNREAD_FIELDS.has(name)) };
}

/**
 * Hashes a request's prefix, so that a later request can be checked with {@link findCacheBreak}.
 *
 * @param earlier For a chained request, the fingerprint of the exchange that it continues,
 *   made with {@link fingerprintWithOutput}.
 */
export function fingerprintOf(request: object, earlier?: Fingerprint): Fingerprint {
  const { tools, input } = request as JsonObject;
  const own = itemsOf(input)
    .slice(0, MAX_ITEMS)
    .map((item) => memoized(sentItemPrint, item));
  const items = [...(readPrint(earlier)?.items ?? []), ...own].slice(0, MAX_ITEMS);
  return assemble(settingsOf(request as JsonObject), memoized(sentToolPrints, tools), items);
}

const sentItemPrint = (item: unknown): ItemPrint => itemPrint(normalizeItem(item));
const sentToolPrints = (tools: unknown): ToolPrint[] => printTools(normalizeTools(tools));

/** The fingerprint of a request, extended by what its response added to the chain. */
export function fingerprintWithOutput(fingerprint: Fingerprint, response: object): Fingerprint {
  const print = fingerprint as Print;
  const output = asList((response as JsonObject).output).map(sentItemPrint);
  const extended: Print = { ...print, items: [...print.items, ...output] };
  return extended;
}

export const printOf = (prefix: CachePrefix): Print =>
  assemble(prefix, printTools(prefix.tools), prefix.input.map(itemPrint));

function assemble(
  prefix: Pick<CachePrefix, "key" | "fields">,
  tools: readonly ToolPrint[],
  items: readonly ItemPrint[],
): Print {
  const fields = Object.entries(prefix.fields).map(([name, value]): Print["fields"][number] => {
    const { hash, size } = measure(value);
    return [name, hash, size];
  });
  return { version: 1, key: prefix.key, fields, tools, items, sent: items.length };
}

function itemPrint(item: unknown): ItemPrint {
  if (!isObject(item) || item.type !== "additional_tools") {
    const { hash, size } = measure(item);
    return [roleOf(asObject(item) ?? {}), hash, size];
  }
  const tools = printTools(asList(item.tools));
  const hash = digest([{ ...item, tools: undefined }, tools.map((tool) => tool.hash)]);
  return ["other", hash, tools.reduce((sum, tool) => sum + tool.size, 0), tools];
}

export const isSpawnCall = (item: JsonObject): boolean =>
  item.type === "function_call" &&
  typeof item.name === "string" &&
  /(^|[._])spawn_agent$/.test(item.name);

function roleOf(item: JsonObject): Role {
  if (isUserMessage(item)) return "user";
  if (itemType(item.type).isOutput) return "output";
  if (isModelOutput(item)) return isSpawnCall(item) ? "spawn" : "model";
  return typeof item.type === "string" && item.type.includes("compaction") ? "compaction" : "other";
}

/** One print for each tool, and for a group one more for the group itself. */
function printTools(tools: readonly unknown[]): ToolPrint[] {
  const print = (tool: unknown, at: number[], group?: JsonObject): ToolPrint => ({
    label: labelOf(identityOfDeclaration(asObject(tool) ?? {}, group)),
    at,
    // A member of `functions` has the label of a top-level tool, but not its place in the prompt.
    ...measure(group ? [tool] : tool),
    isDeferred: isDeferred(tool),
  });
  return tools.flatMap((tool, index) => {
    if (!isObject(tool) || tool.type !== "namespace") return print(tool, [index]);
    const members = asList(tool.tools).map((member, at) => print(member, [index, at], tool));
    return [print({ ...tool, tools: undefined }, [index]), ...members];
  });
}
