import { ConfigError } from "./errors.js";
import { parseToml } from "./file.js";
import type { Layer } from "./layer.js";
import { type Path, SETTINGS, type Shape, type Table } from "./shape.js";
import { kebabCase, nearest, snakeCase } from "./spelling.js";

const PREFIX = "CALLWARD_";
export const FILE_VARIABLE = "CALLWARD_CONFIG";

interface Variable {
  readonly name: string;
  readonly path: readonly string[];
  readonly shape: Shape;
}

export const variableName = (path: readonly string[]): string =>
  PREFIX + snakeCase(path.join("_")).toUpperCase();

const variablesOf = ({ properties = {} }: Shape, above: readonly string[]): Variable[] =>
  Object.entries(properties).flatMap(([key, shape]) => {
    const path = [...above, key];
    return [{ name: variableName(path), path, shape }, ...variablesOf(shape, path)];
  });

const VARIABLES = variablesOf(SETTINGS, []);

/** Read as unset, one that failed to expand would open the proxy, or send traffic elsewhere. */
const MAY_NOT_BE_EMPTY = /^CALLWARD_(TOKEN|CONFIG$|([A-Z]+_)?UPSTREAM)/;

/** Kubernetes sets these in every pod, for each service whose name begins with `callward`. */
const isServiceLink = (name: string, value: string): boolean =>
  /_SERVICE_(HOST$|PORT($|_))|_PORT_\d+_(TCP|UDP|SCTP)($|_)/.test(name) ||
  (name.endsWith("_PORT") && /^(tcp|udp|sctp):\/\//.test(value));

/** The `CALLWARD_*` variables by upper-case name, without surrounding spaces or quotes. */
export function ownVariables(env: NodeJS.ProcessEnv): Map<string, string> {
  const variables = new Map<string, string>();
  for (const [typed, value] of Object.entries(env)) {
    const name = typed.trim().toUpperCase();
    if (!name.startsWith(PREFIX) || value === undefined || isServiceLink(name, value)) continue;
    if (variables.has(name)) {
      throw new ConfigError(`${name}: set twice, in two spellings; keep one`);
    }
    // `docker --env-file` leaves the quotes on.
    const text = value
      .trim()
      .replace(/^(["'])([^"']*)\1$/, "$2")
      .trim();
    if (text !== "") variables.set(name, text);
    else if (MAY_NOT_BE_EMPTY.test(name)) {
      throw new ConfigError(`${name}: expected a value, but it is empty; unset it`);
    }
  }
  return variables;
}

export function variableLayer(name: string, text: string, folder: string): Layer {
  const { path, shape } = variableNamed(name);
  const isInlineToml = shape.items
    ? /^\[\s*["'{\]]/.test(text)
    : shape.type === "object" && text.startsWith("{");
  const value = isInlineToml ? parseToml(`value = ${text}`, () => name).value : text;
  const values = path.reduceRight((inner, key) => ({ [key]: inner }), value) as Table;
  const label = (full: Path): string => [name, ...full.slice(path.length)].join(".");
  return { values, folder, label: isInlineToml ? label : () => name };
}

function variableNamed(name: string): Variable {
  const exact = VARIABLES.find((each) => each.name === name);
  if (exact) return exact;
  for (const { name: table, path, shape } of VARIABLES) {
    if (!shape.additionalProperties || !name.startsWith(`${table}_`)) continue;
    const key = kebabCase(name.slice(table.length + 1));
    return { name, path: [...path, key], shape: shape.additionalProperties };
  }
  const known = [FILE_VARIABLE, ...VARIABLES.map((each) => each.name)];
  const unprefixed = (each: string): string => each.slice(PREFIX.length);
  const near = nearest(unprefixed(name), known.map(unprefixed));
  const advice = near ? `did you mean ${PREFIX}${near}?` : "docs/configuration.md lists them all";
  throw new ConfigError(`${name}: unknown variable; ${advice}`);
}
