import { getHeapStatistics, setFlagsFromString } from "node:v8";

const MIN_PERCENT = 20;
const SMALL_HEAP_ROOM = 32 * 2 ** 20;
const INTERVAL_MS = 1000;

/**
 * Has V8 collect garbage when the heap has grown by a fifth, or a small one by up to 32 MiB. Left
 * alone, it lets a heap grow to four times what is in use. A fixed share would have it collect a small
 * heap every few turns. Gives the function that stops this.
 */
export function limitHeapGrowth(): () => void {
  function adjust(): void {
    const percent = Math.round((100 * SMALL_HEAP_ROOM) / getHeapStatistics().used_heap_size);
    setFlagsFromString(`--heap-growing-percent=${Math.max(MIN_PERCENT, percent)}`);
  }
  adjust();
  const timer = setInterval(adjust, INTERVAL_MS).unref();
  return () => clearInterval(timer);
}
