import type { ItemPrint, Print, ToolPrint } from "./fingerprint.js";

/** The first place where a request leaves the prefix of an earlier one. */
export interface Divergence {
  readonly kind:
    | "key"
    | "field"
    | "tool-added"
    | "tool-removed"
    | "tool-reordered"
    | "tool-changed"
    | "input-item";
  /** A JSON path such as `$.tools[3]`: into the later request, or the earlier for a removal. */
  readonly path: string;
  /** The tool concerned, for the kinds that have one. */
  readonly tool?: string;
  /** The share of the prefix, counted in characters, from that place to its end: 0 to 1. */
  readonly lost: number;
}

export type Step = string | number;

export interface Located extends Omit<Divergence, "path"> {
  /** Its path in the normalized request, which lacks the deferred members of groups. */
  readonly steps: readonly Step[];
}

export const pathOf = (steps: readonly Step[]): string =>
  steps.reduce<string>((path, step) => {
    if (typeof step === "number") return `${path}[${step}]`;
    return /^[A-Za-z_]\w*$/.test(step) ? `${path}.${step}` : `${path}[${JSON.stringify(step)}]`;
  }, "$");

const sum = (sizes: readonly number[]): number => sizes.reduce((total, size) => total + size, 0);
const sizeOfTools = (tools: readonly ToolPrint[]): number => sum(tools.map(({ size }) => size));
const sizeOfItems = (items: readonly ItemPrint[]): number => sum(items.map(([, , size]) => size));

const fieldHashes = ({ fields }: Print): Map<string, string> =>
  new Map(fields.map(([name, hash]) => [name, hash]));

/** Compares in the order of the prompt: key, fields, tools, then the first `length` items. */
export function firstDivergence(parent: Print, child: Print, length: number): Located | undefined {
  if (parent.key !== child.key) return { kind: "key", steps: ["prompt_cache_key"], lost: 1 };

  const [before, after] = [fieldHashes(parent), fieldHashes(child)];
  const names = [...parent.fields, ...child.fields].map(([name]) => name);
  const field = names.find((name) => before.get(name) !== after.get(name));
  if (field !== undefined) return { kind: "field", steps: [field], lost: 1 };

  const items = parent.items.slice(0, length);
  let kept = sum(parent.fields.map(([, , size]) => size));
  const total = kept + sizeOfTools(parent.tools) + sizeOfItems(items);
  const lost = (more: number): number => (total === 0 ? 1 : 1 - (kept + more) / total);

  const inTools = compareTools(parent.tools, child.tools);
  if (inTools) return { ...inTools.found, lost: lost(inTools.kept) };
  kept += sizeOfTools(parent.tools);

  const at = items.findIndex((item, index) => item[1] !== child.items[index]?.[1]);
  if (at < 0) return undefined;
  kept += sizeOfItems(items.slice(0, at));
  const [tools, childTools] = [items[at]?.[3], child.items[at]?.[3]];
  const inItem = tools && childTools && compareTools(tools, childTools);
  if (!inItem) return { kind: "input-item", steps: ["input", at], lost: lost(0) };
  return { ...inItem.found, steps: ["input", at, ...inItem.found.steps], lost: lost(inItem.kept) };
}

function compareTools(
  parent: readonly ToolPrint[],
  child: readonly ToolPrint[],
): { found: Omit<Located, "lost">; kept: number } | undefined {
  const differing = parent.findIndex(({ hash }, index) => hash !== child[index]?.hash);
  const at = differing < 0 ? parent.length : differing;
  const [before, after] = [parent[at], child[at]];
  const lacks = (list: readonly ToolPrint[], { label }: ToolPrint): boolean =>
    !list.some((tool) => tool.label === label);
  const found = (kind: Divergence["kind"], { label, at: indexes }: ToolPrint) => ({
    found: { kind, tool: label, steps: indexes.flatMap((index) => ["tools", index]) },
    kept: sizeOfTools(parent.slice(0, at)),
  });

  if (before && (!after || lacks(child, before))) return found("tool-removed", before);
  if (!after) return undefined;
  if (!before || lacks(parent, after)) return found("tool-added", after);
  if (before.label !== after.label) return found("tool-reordered", after);
  return found(before.isDeferred && !after.isDeferred ? "tool-added" : "tool-changed", after);
}
