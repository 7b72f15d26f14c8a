#!/usr/bin/env node
import { ConfigError } from "./config/errors.js";
import { loadConfig } from "./config/load.js";
import { serve } from "./serve.js";

try {
  if (process.argv.length > 2) {
    throw new ConfigError(
      "callward-proxy takes no arguments; set CALLWARD_* variables, or use `callward serve`",
    );
  }
  await serve(loadConfig(), loadConfig);
} catch (error) {
  if (!(error instanceof ConfigError)) throw error;
  process.stderr.write(`callward: ${error.message}\n`);
  process.exitCode = 2;
}
