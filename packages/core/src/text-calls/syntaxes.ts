// The markup in which each family of models writes its calls.
import { parseEmbedded, parseJson, printJson } from "../json/lossless.js";
import { asObject, asText, isObject } from "../json/values.js";
import { type Cursor, MISMATCH } from "./cursor.js";

/** A parameter's value as it was written, and how to read it if the markup says so. */
export interface Parameter {
  readonly name: string;
  readonly text: string;
  readonly form?: "string" | "json";
  /** In place of `text`, for a value whose parts have markup of their own. */
  readonly members?: readonly Parameter[];
}

export interface WrittenCall {
  readonly name: string;
  /** JSON text, or values that the tool's schema must give their types. */
  readonly args: string | readonly Parameter[];
}

/** MiniMax M3 puts this before each tag. */
const M3 = "]<]minimax[>[";

/** Each reads one block, whose opening marker has been passed. */
const SYNTAXES: readonly (readonly [marker: string, read: (cursor: Cursor) => WrittenCall[]])[] = [
  ["<tool_call>", toolCallTag],
  ["<function=", (cursor) => andOptional(cursor, [qwenFunction(cursor)], "</tool_call>")],
  ["<minimax:tool_call>", minimax],
  ["<｜tool▁calls▁begin｜>", deepseek],
  ["<｜DSML｜", (cursor) => dsml(cursor, "｜DSML｜")],
  ["<｜｜DSML｜｜", (cursor) => dsml(cursor, "｜｜DSML｜｜")],
  ["<|tool_calls_section_begin|>", kimi],
  ["<|open|>tools<|sep|>", kimi3],
  [`${M3}<tool_call>`, minimax3],
  ["[TOOL_CALLS]", mistral],
  ["<|python_tag|>", llama],
  ["<|tool_call>", gemma],
  ["<|start|>", (cursor) => harmony(cursor, "")],
  ["<|channel|>", (cursor) => harmony(cursor, "")],
  ["to=functions.", (cursor) => harmony(cursor, "to=")],
];

/** The calls of the block at the cursor, or `undefined` if no marker is there. */
export function readBlock(cursor: Cursor): WrittenCall[] | undefined {
  return SYNTAXES.find(([marker]) => cursor.eat(marker))?.[1](cursor);
}

/** Reads entries, each after `opener`, up to `closer`. */
function list<T>(cursor: Cursor, opener: string, closer: string, read: () => T): T[] {
  const entries: T[] = [];
  while (!cursor.token(closer)) {
    cursor.expect(opener);
    entries.push(read());
  }
  return entries;
}

function andThen<T>(cursor: Cursor, value: T, closer: string): T {
  cursor.expect(closer);
  return value;
}

function andOptional<T>(cursor: Cursor, value: T, ...closers: string[]): T {
  for (const closer of closers) cursor.optional(closer);
  return value;
}

const nameBefore = (cursor: Cursor, closer: string): string =>
  andThen(cursor, cursor.name(), closer);

/** `{"name": …, "arguments": …}`. Llama says `parameters`. */
function jsonCall(value: unknown, document: unknown): WrittenCall {
  const { name, arguments: given, parameters } = asObject(value) ?? {};
  const args = given ?? parameters ?? {};
  const text = typeof args === "string" ? args : printJson(args, document);
  if (!asText(name) || !isObject(parseEmbedded(text))) throw MISMATCH;
  return { name: String(name), args: text };
}

/** One such call, or a list of them. */
function jsonCalls(cursor: Cursor): WrittenCall[] {
  const document = parseJson(cursor.json());
  return (Array.isArray(document) ? document : [document]).map((call) => jsonCall(call, document));
}

/** Hermes, SmolLM, Qwen and GLM share this tag. */
function toolCallTag(cursor: Cursor): WrittenCall[] {
  if (cursor.token("<function=")) return andThen(cursor, [qwenFunction(cursor)], "</tool_call>");
  if (/[[{]/.test(cursor.text.charAt(cursor.at))) {
    return andThen(cursor, jsonCalls(cursor), "</tool_call>");
  }
  const name = cursor.name();
  const args = list(cursor, "<arg_key>", "</tool_call>", () => ({
    name: andThen(cursor, nameBefore(cursor, "</arg_key>"), "<arg_value>"),
    text: cursor.until(/<\/arg_value>(?=\s*<(arg_key>|\/tool_call>))/g),
  }));
  return [{ name, args }];
}

function qwenFunction(cursor: Cursor): WrittenCall {
  const name = nameBefore(cursor, ">");
  const args = list(cursor, "<parameter=", "</function>", () => ({
    name: nameBefore(cursor, ">"),
    // Nothing in a value is escaped, so only what follows a closing tag shows that it is one.
    text: cursor.until(/<\/parameter>(?=\s*<(parameter=|\/function>))/g).replace(/^\n|\n$/g, ""),
  }));
  return { name, args };
}

function minimax(cursor: Cursor): WrittenCall[] {
  return list(cursor, '<invoke name="', "</minimax:tool_call>", () => ({
    name: nameBefore(cursor, '">'),
    args: list(cursor, '<parameter name="', "</invoke>", () => ({
      name: nameBefore(cursor, '">'),
      text: cursor.until(/<\/parameter>(?=\s*<(parameter |\/invoke>))/g),
    })),
  }));
}

function minimax3(cursor: Cursor): WrittenCall[] {
  return list(cursor, `${M3}<invoke name="`, `${M3}</tool_call>`, () => ({
    name: nameBefore(cursor, '">'),
    args: minimax3Members(cursor, "invoke", 0),
  }));
}

/** Each member is a tag. One that holds tags is an object, or a list if they are all `item`. */
function minimax3Members(cursor: Cursor, parent: string, depth: number): Parameter[] {
  if (depth > MAX_DEPTH) throw MISMATCH;
  return list(cursor, `${M3}<`, `${M3}</${parent}>`, (): Parameter => {
    const name = nameBefore(cursor, ">");
    const text = cursor.until(/(?=\]<\]minimax\[>\[)/g);
    if (cursor.eat(`${M3}</${name}>`)) return { name, text };
    if (text.trim() !== "") throw MISMATCH;
    return { name, text: "", members: minimax3Members(cursor, name, depth + 1) };
  });
}

function kimi3(cursor: Cursor): WrittenCall[] {
  const attribute = (key: string): string | false =>
    cursor.token(`${key}="`) && nameBefore(cursor, '"');
  return list(cursor, '<|open|>call tool="', "<|close|>tools<|sep|>", () => {
    const name = nameBefore(cursor, '"');
    attribute("index");
    cursor.expect("<|sep|>");
    const args = list(cursor, '<|open|>argument key="', "<|close|>call<|sep|>", (): Parameter => {
      const key = nameBefore(cursor, '"');
      const form = (attribute("type") || "string") === "string" ? "string" : "json";
      cursor.expect("<|sep|>");
      return { name: key, text: cursor.until(/<\|close\|>argument<\|sep\|>/g), form };
    });
    return { name, args };
  });
}

function dsml(cursor: Cursor, bars: string): WrittenCall[] {
  const mark = cursor.eat(" ") ? `${bars} ` : bars;
  const block = nameBefore(cursor, ">");
  if (!block.endsWith("calls")) throw MISMATCH;
  const closer = new RegExp(`</${mark}parameter>`, "g");
  return list(cursor, `<${mark}invoke name="`, `</${mark}${block}>`, () => ({
    name: nameBefore(cursor, '">'),
    args: list(cursor, `<${mark}parameter name="`, `</${mark}invoke>`, (): Parameter => {
      const name = nameBefore(cursor, '"');
      const form = cursor.token('string="true"')
        ? "string"
        : cursor.token('string="false"') && "json";
      cursor.expect(">");
      return { name, text: cursor.until(closer), ...(form && { form }) };
    }),
  }));
}

function deepseek(cursor: Cursor): WrittenCall[] {
  return list(cursor, "<｜tool▁call▁begin｜>", "<｜tool▁calls▁end｜>", () => {
    const first = nameBefore(cursor, "<｜tool▁sep｜>");
    cursor.blanks();
    // V3 has the word `function` first, and a fence around the arguments.
    const isFenced = first === "function" && cursor.text[cursor.at] !== "{";
    const name = isFenced ? nameBefore(cursor, "```json") : first;
    const args = isFenced ? andThen(cursor, cursor.json(), "```") : cursor.json();
    return andThen(cursor, { name, args }, "<｜tool▁call▁end｜>");
  });
}

function kimi(cursor: Cursor): WrittenCall[] {
  return list(cursor, "<|tool_call_begin|>", "<|tool_calls_section_end|>", () => {
    const name = cursor.name();
    if (cursor.eat(":")) cursor.name();
    cursor.expect("<|tool_call_argument_begin|>");
    return andThen(cursor, { name, args: cursor.json() }, "<|tool_call_end|>");
  });
}

function mistral(cursor: Cursor): WrittenCall[] {
  cursor.blanks();
  if (cursor.text[cursor.at] === "[") return jsonCalls(cursor);
  const name = cursor.name();
  if (cursor.token("[CALL_ID]")) cursor.name();
  cursor.expect("[ARGS]");
  return [{ name, args: cursor.json() }];
}

function llama(cursor: Cursor): WrittenCall[] {
  const calls = jsonCalls(cursor);
  while (cursor.optional(";")) calls.push(...jsonCalls(cursor));
  return andOptional(cursor, calls, "<|eom_id|>", "<|eot_id|>");
}

function gemma(cursor: Cursor): WrittenCall[] {
  cursor.expect("call:");
  return andThen(cursor, [{ name: cursor.name(), args: gemmaValue(cursor, 0) }], "<tool_call|>");
}

const MAX_DEPTH = 64;

/** As JSON text. Keys are bare, and strings have marks of their own. */
function gemmaValue(cursor: Cursor, depth: number): string {
  if (depth > MAX_DEPTH) throw MISMATCH;
  const string = (): string | false =>
    cursor.token('<|"|>') && JSON.stringify(cursor.until(/<\|"\|>/g));
  const value = (): string => gemmaValue(cursor, depth + 1);
  const member = (): string =>
    `${andThen(cursor, string() || JSON.stringify(cursor.name()), ":")}:${value()}`;
  function entries(read: () => string, closer: string): string {
    const all: string[] = [];
    while (!cursor.token(closer)) {
      if (all.length > 0) cursor.expect(",");
      all.push(read());
    }
    return all.join() + closer;
  }
  if (cursor.token("{")) return `{${entries(member, "}")}`;
  if (cursor.token("[")) return `[${entries(value, "]")}`;
  const scalar = string() || cursor.run(/[\w.+-]+/y);
  if (parseJson(scalar) === undefined) throw MISMATCH;
  return scalar;
}

/** The recipient may come before or after the channel. */
function harmony(cursor: Cursor, passed: string): WrittenCall[] {
  let header = passed;
  while (!cursor.eat("<|message|>")) {
    header +=
      cursor.eat("<|channel|>") || cursor.eat("<|constrain|>")
        ? " "
        : cursor.run(/[\w.= /-]{1,256}/y);
    if (header.length > 256) throw MISMATCH;
  }
  const name = /\bto=([\w.-]+)/.exec(header)?.[1];
  if (!name) throw MISMATCH;
  return andThen(cursor, [{ name, args: cursor.json() }], "<|call|>");
}
