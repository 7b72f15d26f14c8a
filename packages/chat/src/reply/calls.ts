// Puts calls together from `tool_calls` deltas, in whichever of the known ways they are cut up.
import { type Json, members, parse, text } from "../json.js";

export interface Call {
  id: string;
  name: string;
  readonly fragments: string[];
  extra: unknown;
}

export class Calls {
  readonly #all: Call[] = [];
  /** The latest call under each index, and under each index and id. */
  readonly #latest = new Map<string, Call>();

  get all(): readonly Call[] {
    return this.#all.filter(({ name, fragments }) => name || fragments.length > 0);
  }

  /** @param isWhole The piece is from a whole message, so it is a call by itself. @returns The piece's call. */
  add(piece: Json, isWhole: boolean): Call {
    const { name: given, input, arguments: args = input } = members(piece.function ?? piece.custom);
    const [id, name] = [text(piece.id), text(given)];
    const fragment = typeof args === "object" && args ? JSON.stringify(args) : text(args);
    const index = typeof piece.index === "number" ? String(piece.index) : "";
    const last = index ? this.#latest.get(index) : this.#all.at(-1);
    const known = id ? this.#latest.get(`${index} ${id}`) : undefined;
    let call = isWhole ? undefined : (known ?? last);
    if (!call || (!known && startsAnother(call, { id, name, fragment }))) {
      call = { id, name, fragments: [], extra: undefined };
      this.#all.push(call);
    }
    call.id ||= id;
    call.name ||= name;
    call.extra ??= piece.extra_content ?? undefined;
    if (fragment) call.fragments.push(fragment);
    this.#latest.set(index, call).set(`${index} ${id}`, call);
    return call;
  }
}

/** Some backends give every call the same index, or none. Some give every delta a new id. */
function startsAnother(call: Call, next: { id: string; name: string; fragment: string }): boolean {
  if (next.id && call.id) {
    return next.name !== "" || (next.fragment.startsWith("{") && isWholeCall(call));
  }
  if (!next.name || !call.name) return false;
  if (next.name !== call.name) return true;
  return next.fragment.startsWith("{") && isWholeCall(call) && next.fragment !== argumentsOf(call);
}

const isWholeCall = (call: Call): boolean =>
  call.fragments.at(-1)?.trimEnd().endsWith("}") === true && parse(argumentsOf(call)) !== undefined;

/** The arguments as they were sent, and never completed. */
export function argumentsOf({ fragments }: Call): string {
  const joined = fragments.join("");
  const last = fragments.at(-1) ?? "";
  if (fragments.length < 2 || parse(joined) !== undefined || parse(last) === undefined) {
    return joined;
  }
  // The last fragment may repeat all that came before, or follow an empty start.
  const earlier = fragments.slice(0, -1);
  const isRepeat =
    last.startsWith(earlier.join("")) ||
    earlier.every((each) => each === "{}" || last.startsWith(each));
  return isRepeat ? last : joined;
}
