import { endOfString } from "./scan.js";

/** Where a JSON value lies in its text, and where its parts do. */
export interface Outline {
  readonly start: number;
  readonly end: number;
  /** For an object. As in `JSON.parse`, the last of two equal keys wins. */
  readonly members?: ReadonlyMap<string, Outline>;
  /** For an array. */
  readonly elements?: readonly Outline[];
}

const QUOTE = 0x22;
const SCALAR = /[^\s,\]}]*/y;

/** Outlines text that `JSON.parse` has accepted. It validates nothing itself. */
export function outline(text: string): Outline {
  let at = 0;

  function skipSeparators(): void {
    for (let code = text.charCodeAt(at); code <= 0x20 || code === 0x2c || code === 0x3a; ) {
      code = text.charCodeAt(++at);
    }
  }

  function read(): Outline {
    skipSeparators();
    const start = at;
    if (text[at] === "{") {
      const members = new Map<string, Outline>();
      for (at++, skipSeparators(); text[at] !== "}"; skipSeparators()) {
        const key = stringAt(text, read());
        members.set(key, read());
      }
      return { start, end: ++at, members };
    }
    if (text[at] === "[") {
      const elements: Outline[] = [];
      for (at++, skipSeparators(); text[at] !== "]"; skipSeparators()) elements.push(read());
      return { start, end: ++at, elements };
    }
    if (text.charCodeAt(at) === QUOTE) {
      at = endOfString(text, at);
    } else {
      SCALAR.lastIndex = at;
      SCALAR.test(text);
      at = SCALAR.lastIndex;
    }
    return { start, end: at };
  }

  return read();
}

export const textOf = (text: string, { start, end }: Outline): string => text.slice(start, end);

/** The unescaped value of the string literal at `node`. */
export function stringAt(text: string, node: Outline): string {
  const inner = text.slice(node.start + 1, node.end - 1);
  return inner.includes("\\") ? (JSON.parse(textOf(text, node)) as string) : inner;
}
