// Read from /proc, so that programs which are not ours can be measured the same way.
import { readdirSync, readFileSync } from "node:fs";

function read(path: string): string {
  try {
    return readFileSync(path, "latin1");
  } catch {
    // A thread can end between the listing and the reading.
    return "";
  }
}

const tasksOf = (pid: number): string[] =>
  readdirSync(`/proc/${pid}/task`).map((task) => `/proc/${pid}/task/${task}`);

/** The process that does the work: Codex's Node launcher only waits for its child. */
function workerOf(pid: number): number {
  const [child] = read(`/proc/${pid}/task/${pid}/children`).split(" ");
  return child ? workerOf(Number(child)) : pid;
}

/** Starts a stopwatch of CPU time, in milliseconds over all of a process's threads. */
export function cpuWatch(pid: number): () => number {
  const worker = workerOf(pid);
  const exact = (): Map<string, number> =>
    new Map(
      tasksOf(worker).map((task) => [
        task,
        (Number.parseInt(read(`${task}/schedstat`), 10) || 0) / 1e6,
      ]),
    );
  // In ticks of 10 ms, but it includes the threads that have ended.
  const coarse = (): number => {
    const [user, system] = read(`/proc/${worker}/stat`)
      .replace(/^.*\) /s, "")
      .split(" ")
      .slice(11);
    return 10 * (Number(user) + Number(system));
  };
  const [before, coarseBefore] = [exact(), coarse()];
  return () => {
    const living = [...exact()].reduce((sum, [task, ms]) => sum + ms - (before.get(task) ?? 0), 0);
    const all = coarse() - coarseBefore;
    return all - living > 20 ? all : living;
  };
}

/** Resident memory in MB: now, or the most so far. */
export function residentMb(pid: number, when: "now" | "peak"): number {
  const pattern = when === "now" ? /VmRSS:\s*(\d+)/ : /VmHWM:\s*(\d+)/;
  return (Number(pattern.exec(read(`/proc/${workerOf(pid)}/status`))?.[1]) * 1024) / 1e6;
}
