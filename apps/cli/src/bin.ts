#!/usr/bin/env node
import { CommanderError } from "commander";
import { EXIT, isMistake } from "./exit.js";
import { createProgram } from "./program.js";

// A reader such as `head` may leave before we are done.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.clean : EXIT.misuse;
  } else if (isMistake(error)) {
    const { tell } = await import("./terminal.js");
    tell(error.message);
    process.exitCode = EXIT.misuse;
  } else {
    // Node's own code for a crash is 1, which a script would take for findings.
    console.error(error);
    process.exit(EXIT.bug);
  }
}
