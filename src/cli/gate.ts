import { CHECKS } from "../../checks/index.ts";
import { UserError } from "../common/user-error.ts";
import { formatExitLine } from "../report/exit-reason.ts";
import type { Report } from "../report/model.ts";
import { exitStatusOf } from "../report/verdict.ts";

export interface GateFlags {
  strict?: boolean;
  baseline?: string;
  updateBaseline?: boolean;
}

interface Gate {
  /** Adds the baseline's marks, if there is one. */
  markReport(report: Report): Report;
  /** `text` is the baseline comparison, then the reason for the exit status. */
  evaluateReport(report: Report): Promise<{ status: number; text: string }>;
}

/** Reads the baseline immediately, so that an invalid file is rejected before any billable task starts. */
export async function prepareGate({ strict, baseline: path, updateBaseline: update }: GateFlags): Promise<Gate> {
  function buildResult(report: Report, text: string, isBaselineUpdated = false): { status: number; text: string } {
    const status = exitStatusOf(report, { strict, ...(isBaselineUpdated && { failed: false }) });
    return { status, text: `${text}${formatExitLine(status, report, { strict, isBaselineUpdated })}\n` };
  }
  if (path === undefined) {
    if (update) throw new UserError("--update-baseline needs --baseline FILE.");
    return { markReport: (report) => report, evaluateReport: async (report) => buildResult(report, "") };
  }
  const { compareBaseline, markFailures, readBaseline, updateBaseline } = await import("../report/baseline.ts");
  const baseline = await readBaseline(path, { mayBeMissing: update, knownIds: CHECKS.map(({ id }) => id) });
  return {
    markReport: (report) => markFailures(baseline, report),
    evaluateReport: async (report) =>
      update && !report.interrupted
        ? buildResult(report, await updateBaseline(path, baseline, report), true)
        : buildResult(report, compareBaseline(baseline, report).text),
  };
}
