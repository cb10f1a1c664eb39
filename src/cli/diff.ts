import { diffReports } from "../report/diff.ts";
import type { Report } from "../report/model.ts";
import { readReport } from "../report/read.ts";
import { renderDiff, renderDiffMarkdown } from "../report/render-diff.ts";
import { getTerminalOptions, prepareOutputs, printText, writeText } from "./outputs.ts";

/** Prints what changed between two reports. The status is 1 when a check regressed. */
export async function runDiffCommand(
  oldFile: string,
  newFile: string,
  { plain, markdown }: { plain?: boolean; markdown?: string },
): Promise<number> {
  const [older, newer] = await Promise.all([readReport(oldFile), readReport(newFile)]);
  const { usesStdout } = await prepareOutputs({ markdown }, null, [oldFile, newFile]);
  const changes = diffReports(older, await markPartialTraffic(newer));
  if (markdown !== undefined) await writeText(markdown, renderDiffMarkdown(older, newer, changes));
  if (!usesStdout)
    await printText(process.stdout, renderDiff(older, newer, changes, getTerminalOptions(process.stdout, plain)));
  return changes.regressed.length > 0 ? 1 : 0;
}

/** A partial report of release 0.1.0 lacks `partial_traffic`, so the checks' definitions supply it. */
async function markPartialTraffic(report: Report): Promise<Report> {
  if (report.traffic || report.partial_reasons.length === 0) return report;
  const [{ CHECKS }, { hasVariableTraffic }] = await Promise.all([
    import("../../checks/index.ts"),
    import("../runner/evaluation/traffic.ts"),
  ]);
  const checkIds = new Set(CHECKS.filter(hasVariableTraffic).map(({ id }) => id));
  return { ...report, checks: report.checks.map((check) => ({ ...check, partial_traffic: checkIds.has(check.id) })) };
}
