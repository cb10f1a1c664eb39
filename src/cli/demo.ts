import { type StubOptions, startReferenceServer } from "../index.ts";
import { type RunFlags, runWithFlags } from "./run.ts";

export async function runDemoCommand({ defect, variant, taskMs, ...flags }: RunFlags & StubOptions): Promise<number> {
  const { close, ...server } = await startReferenceServer({ defect, variant, taskMs });
  // Report files are written only if an output flag is set.
  return runWithFlags({ label: "reference server", ...flags, ...server, report: flags.out !== undefined }).finally(
    close,
  );
}
