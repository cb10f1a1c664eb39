import { STDOUT_PATH } from "./outputs.ts";
import { runReportCommand } from "./report.ts";

/** Writes a saved report's badge to the file that `out` names, or else to standard output. */
export async function runBadgeCommand(file: string, options: { out?: string }): Promise<number> {
  return runReportCommand(file, { badge: options.out ?? STDOUT_PATH });
}
