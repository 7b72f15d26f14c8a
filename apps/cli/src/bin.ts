#!/usr/bin/env node
import { parseArgs } from "node:util";
import { startProxy } from "@callward/proxy";

const text = { type: "string" } as const;
const { values } = parseArgs({
  allowPositionals: true,
  options: {
    port: text,
    upstream: text,
    profile: text,
    "side-effect": { ...text, multiple: true },
  },
});
const { port, upstream, profile, "side-effect": sideEffects } = values;
const proxy = await startProxy({ port: Number(port ?? 8787), upstream, profile, sideEffects });
console.log(`callward is listening on ${proxy.origin}`);
