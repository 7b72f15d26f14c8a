// Loaded into a proxy's process, to tell the benchmark what is still alive there.
process.on("message", () => {
  // Buffers are freed only after the collection that finds them dead.
  globalThis.gc?.();
  globalThis.gc?.();
  process.send?.(process.memoryUsage());
});
