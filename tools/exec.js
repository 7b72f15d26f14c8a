// Runs a Node program for an npm script, as a POSIX shell's `exec` would, which Windows lacks. npm passes
// a signal on to its shell, and a shell that dies of it would leave the program running.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const shell = process.ppid;
const watch = setInterval(() => {
  if (process.ppid === shell) return;
  clearInterval(watch);
  process.kill(process.pid, "SIGTERM");
}, 100).unref();

process.argv.splice(1, 1);
await import(pathToFileURL(resolve(process.argv[1])).href);
