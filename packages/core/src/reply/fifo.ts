/** A queue whose `shift` takes constant time, which that of a long array does not. */
export class Fifo<T> {
  #entries: T[] = [];
  #head = 0;

  get first(): T | undefined {
    return this.#entries[this.#head];
  }

  get length(): number {
    return this.#entries.length - this.#head;
  }

  push(entry: T): void {
    this.#entries.push(entry);
  }

  shift(): void {
    if (++this.#head * 2 < this.#entries.length) return;
    this.#entries = this.toArray();
    this.#head = 0;
  }

  toArray(): T[] {
    return this.#entries.slice(this.#head);
  }
}
