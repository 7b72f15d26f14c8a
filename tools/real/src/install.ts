import { install } from "@callward/programs";

export { pathOf } from "@callward/programs";

/** Installs the servers that the cache lacks. Vitest calls it before the first test. */
export async function setup(): Promise<void> {
  for (const program of ["llama-server", "ollama", "transformers"] as const) await install(program);
}
