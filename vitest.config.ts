import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/**/*.test.ts"],
    exclude: ["tests/browser/**"],
    // Node imports the sources natively and once per worker, so a test must restore any global state that it changes.
    isolate: false,
    experimental: { viteModuleRunner: false, nodeLoader: false },
    restoreMocks: true,
    unstubEnvs: true,
    maxWorkers: "100%",
    // Only detects a hang: no test may depend on the speed of the machine.
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
