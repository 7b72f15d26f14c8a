/** MiniMax M3 has a tag of its own. */
const OPENERS = ["<think>", "<mm:think>"];

/** What a piece of `content` adds to the reasoning, and to the text. */
export interface Split {
  readonly reasoning: string;
  readonly text: string;
}

/** Parts a `<think>` block at the start of `content` from the text. Blanks alone are no text. */
export class ThinkBlock {
  #state: "before" | "inside" | "after" | "text" = "before";
  /** What may turn out to be a tag, or blanks before the text. */
  #pending = "";
  #block = "";
  #closer = "";

  /** The block as it was written, since the last call. */
  takeBlock(): string {
    const block = this.#block;
    this.#block = "";
    return block;
  }

  /** @param mayOpen False if the backend has another place for reasoning, so a tag is only text. */
  push(piece: string, mayOpen: boolean): Split {
    if (this.#state === "text") return { reasoning: "", text: piece };
    // Looking only at the new piece keeps a long run of blanks cheap.
    if (this.#state !== "inside" && piece.trim() === "") {
      this.#pending += piece;
      return { reasoning: "", text: "" };
    }
    let rest = this.#pending + piece;
    let reasoning = "";
    this.#pending = "";
    const toBlock = (length: number): void => {
      this.#block += rest.slice(0, length);
      rest = rest.slice(length);
    };

    if (this.#state === "before") {
      const start = rest.trimStart();
      const opener = mayOpen && OPENERS.find((each) => start.startsWith(each));
      if (opener) {
        toBlock(rest.length - start.length + opener.length);
        this.#closer = opener.replace("<", "</");
        this.#state = "inside";
      } else if (!mayOpen || !OPENERS.some((each) => each.startsWith(start))) this.#state = "text";
    }
    if (this.#state === "inside") {
      const end = rest.indexOf(this.#closer);
      const tag = rest.lastIndexOf("<");
      const safe = tag >= 0 && this.#closer.startsWith(rest.slice(tag)) ? tag : rest.length;
      reasoning = rest.slice(0, end < 0 ? safe : end);
      toBlock(end < 0 ? safe : end + this.#closer.length);
      if (end >= 0) this.#state = "after";
    }
    if (this.#state === "after" && rest.trim() !== "") {
      toBlock(rest.length - rest.trimStart().length);
      this.#state = "text";
    }
    if (this.#state === "text") return { reasoning, text: rest };
    this.#pending = rest;
    return { reasoning, text: "" };
  }

  /** What was held back as the possible start of a tag. */
  end(): Split {
    const pending = this.#pending;
    this.#pending = "";
    if (this.#state === "before") return { reasoning: "", text: pending.trim() && pending };
    this.#block += pending;
    return { reasoning: this.#state === "inside" ? pending : "", text: "" };
  }
}
