import { z } from "zod";
import { settingsSchema } from "./schema.js";

/** The schema as plain data (JSON Schema), which guides the readers and the generated reference. */
export interface Shape {
  readonly type?: string | readonly string[];
  readonly description?: string;
  readonly default?: unknown;
  readonly enum?: readonly string[];
  /** Of a table with fixed keys. */
  readonly properties?: Readonly<Record<string, Shape>>;
  readonly required?: readonly string[];
  /** Of a table whose keys are the user's. */
  readonly additionalProperties?: Shape | false;
  readonly items?: Shape;
  /** The key that a bare string sets. */
  readonly shorthand?: string;
  readonly isPath?: boolean;
}

export const SETTINGS = z.toJSONSchema(settingsSchema, { io: "input" }) as Shape;

export type Table = Record<string, unknown>;

/** A TOML date is an object too, but no table. */
export const isTable = (value: unknown): value is Table =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
