// These tests compile, bundle and install, which takes long on a busy machine.
export default { test: { testTimeout: 600_000, hookTimeout: 600_000, fileParallelism: false } };
