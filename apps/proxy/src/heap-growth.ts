import { getHeapStatistics, setFlagsFromString } from "node:v8";

const MIN_PERCENT = 20;
const SMALL_HEAP_ROOM = 32 * 2 ** 20;
const INTERVAL_MS = 1000;

/**
 * Has V8 collect garbage when the heap has grown by a fifth, or a small one by up to 32 MiB. Left
 * alone, it lets a heap grow to four times what is in use. A fixed share would have it collect a small
 * heap every few turns, which doubles the time spent on garbage.
 */
export function limitHeapGrowth(): void {
  function adjust(): void {
    const percent = Math.round((100 * SMALL_HEAP_ROOM) / getHeapStatistics().used_heap_size);
    setFlagsFromString(`--heap-growing-percent=${Math.max(MIN_PERCENT, percent)}`);
  }
  adjust();
  setInterval(adjust, INTERVAL_MS).unref();
}
