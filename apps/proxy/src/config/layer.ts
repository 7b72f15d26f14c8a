import { homedir } from "node:os";
import { resolve } from "node:path";
import { ConfigError } from "./errors.js";
import { isTable, SETTINGS, type Shape, type Table } from "./shape.js";
import { fold, kebabCase, nearest, snakeCase, splitList } from "./spelling.js";

export type Path = readonly PropertyKey[];

const YES = /^(true|yes|on|1)$/i;
const NO = /^(false|no|off|0)$/i;

/** A shell variable. Taken as it stands, it would make a token that anyone could guess. */
const PLACEHOLDER = /\$\{[A-Z_][^}]*\}|(^|\s)\$[A-Z][A-Z\d_]+($|\/)/;

/** One place where settings are made: the file, a variable, or the flags. */
export interface Source {
  readonly values: Table;
  /** Where relative paths start. */
  readonly folder: string;
  /** Whether a key can slip into the table above it, as in TOML. */
  readonly hasHeadings?: boolean;
  /** Names a setting as this place would, given the keys as they were typed. */
  readonly label: (typed: Path) => string;
}

/** A source's settings in the schema's own spelling and types. They are not yet validated. */
export class Layer {
  readonly values: Table;
  readonly #source: Source;
  readonly #labels = new Map<string, string>();

  constructor(source: Source) {
    this.#source = source;
    this.values = this.#table(source.values, SETTINGS, [], []);
  }

  /** What the user called this setting, if it was made here. */
  labelOf(path: Path): string | undefined {
    return this.#labels.get(JSON.stringify(path));
  }

  #read(value: unknown, shape: Shape, path: Path, typed: Path): unknown {
    this.#labels.set(JSON.stringify(path), this.#source.label(typed));
    if (shape.items) return this.#list(value, shape.items, path, typed);
    if (isTable(value) && shape.type === "object") return this.#table(value, shape, path, typed);
    if (typeof value !== "string") return value;
    if (PLACEHOLDER.test(value)) {
      throw this.#mistake(typed, "expected the value itself; $NAME is not expanded here");
    }
    const { shorthand, properties } = shape;
    if (shorthand === undefined) return this.#scalar(value.trim(), shape, typed);
    const inner = properties?.[shorthand] ?? {};
    return { [shorthand]: this.#read(value, inner, [...path, shorthand], typed) };
  }

  #scalar(text: string, shape: Shape, typed: Path): unknown {
    if (shape.enum) return text.toLowerCase();
    if (shape.type === "integer" && /^-?\d+$/.test(text)) return Number(text);
    if (shape.type === "boolean" && YES.test(text)) return true;
    if (shape.type === "boolean" && NO.test(text)) return false;
    if (!shape.isPath || text === "") return text;
    // `CALLWARD_CAPTURE=off` must not save prompts in a folder named "off".
    if (YES.test(text) || NO.test(text)) {
      throw this.#mistake(typed, "expected a path; to turn it off, leave it out");
    }
    return resolve(this.#source.folder, text.replace(/^~(?=$|[/\\])/, homedir));
  }

  #list(value: unknown, shape: Shape, path: Path, typed: Path): unknown[] {
    const items: unknown[] = [];
    for (const [at, entry] of [value].flat().entries()) {
      const place = Array.isArray(value) ? [...typed, at] : typed;
      for (const item of typeof entry === "string" ? splitList(entry) : [entry]) {
        // As one glob it would match nothing, and nobody would notice.
        if (typeof item === "string" && /[\s;"']/.test(item)) {
          throw this.#mistake(
            place,
            "expected names with commas between them, and no inner spaces or quotes",
          );
        }
        items.push(this.#read(item, shape, [...path, items.length], place));
      }
    }
    return items;
  }

  #table(table: Table, shape: Shape, path: Path, typed: Path): Table {
    const values = new Map<string, unknown>();
    for (const [key, value] of Object.entries(table)) {
      if (value === undefined) continue;
      const place = [...typed, key];
      const name = shape.properties
        ? this.#fixedKey(key, Object.keys(shape.properties), place)
        : this.#freeKey(key, path, place);
      if (values.has(name)) throw this.#mistake(place, "set twice, in two spellings; keep one");
      const inner = shape.properties?.[name] ?? (shape.additionalProperties || {});
      values.set(name, this.#read(value, inner, [...path, name], place));
    }
    return Object.fromEntries(values);
  }

  #fixedKey(key: string, names: readonly string[], place: Path): string {
    const name = names.find((each) => fold(each) === fold(key));
    if (name !== undefined) return name;
    this.#refuseStray(key, place);
    const known = names.map(snakeCase);
    const near = nearest(key, known) ?? nearest(key, nestedKeys(place));
    const advice = near ? `did you mean ${near}?` : `expected one of ${known.join(", ")}`;
    throw this.#mistake(place, `unknown key; ${advice}`);
  }

  /** A rule's id, a header or a query parameter. Only the last is case-sensitive. */
  #freeKey(key: string, path: Path, place: Path): string {
    this.#refuseStray(key, place);
    const parent = path.length > 1 ? SETTINGS.properties?.[String(path[0])] : undefined;
    // Not folded, since `api-key` is a real header.
    const siblings = Object.keys(parent?.properties ?? {}).map(snakeCase);
    if (this.#source.hasHeadings && siblings.includes(key.toLowerCase())) {
      throw this.#mistake(place, `this is a setting; move it up under [${String(place[0])}]`);
    }
    if (path.at(-1) === "query") return key;
    return path.at(-1) === "rules" ? kebabCase(key) : key.toLowerCase();
  }

  #refuseStray(key: string, place: Path): void {
    const isTopLevel = Object.keys(SETTINGS.properties ?? {})
      .map(fold)
      .includes(fold(key));
    if (isTopLevel && this.#source.hasHeadings) {
      throw this.#mistake(place, "this is a top-level setting; move it above the first [table]");
    }
  }

  #mistake(typed: Path, expected: string): ConfigError {
    return new ConfigError(`${this.#source.label(typed)}: ${expected}`);
  }
}

/** For a key that lacks its heading: `limits.body`, `upstream.api_key` and the like. */
const nestedKeys = (place: Path): string[] =>
  place.length > 1
    ? []
    : Object.entries(SETTINGS.properties ?? {}).flatMap(([table, { properties = {} }]) =>
        Object.keys(properties).map((key) => snakeCase(`${table}.${key}`)),
      );
