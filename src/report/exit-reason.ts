import type { Report } from "./model.ts";
import { formatCount } from "./text.ts";
import { EXIT_CODES, isInconclusive } from "./verdict.ts";

interface GateOptions {
  strict?: boolean;
  isBaselineUpdated?: boolean;
}

/** The last line of a run. */
export function formatExitLine(status: number, report: Report, options: GateOptions): string {
  return `Exit status ${status}: ${formatExitReason(status, report, options)}.`;
}

function formatExitReason(status: number, report: Report, { strict, isBaselineUpdated }: GateOptions): string {
  const { summary, baseline, problems, advisories } = report;
  if (status === EXIT_CODES.interrupted) return "the run was interrupted";
  if (status === EXIT_CODES.noVerdict) {
    const problemKinds = [...new Set(problems.map(({ kind }) => kind))].join(", ");
    return problemKinds
      ? `no verdict, because the run had a problem (${problemKinds})`
      : "no verdict, because nothing was verified";
  }
  const failuresText = joinCounts(
    [summary.fail, "check failed", "checks failed"],
    [summary.error, "check errored", "checks errored"],
  );
  const baselineErrors = joinCounts(
    [baseline?.new ?? 0, "failure is not in the baseline", "failures are not in the baseline"],
    [baseline?.stale.length ?? 0, "baseline entry is stale", "baseline entries are stale"],
  );
  const gateErrors = baseline ? (isBaselineUpdated ? "" : baselineErrors) : failuresText;
  if (gateErrors) return gateErrors;
  const acceptedFailuresText = failuresText
    ? `${failuresText}, and the baseline ${isBaselineUpdated ? "now " : ""}has every failure`
    : "no check failed";
  const toleratedText = joinCounts(
    [report.checks.filter(isInconclusive).length, "inconclusive check"],
    [advisories.length, "advisory", "advisories"],
  );
  if (status === EXIT_CODES.failed)
    return `${acceptedFailuresText}, but --strict is set and the run has ${toleratedText}`;
  return toleratedText && !strict
    ? `${acceptedFailuresText}. Without --strict, the status ignores ${toleratedText}`
    : acceptedFailuresText;
}

function joinCounts(...counts: Parameters<typeof formatCount>[]): string {
  return counts
    .filter(([count]) => count > 0)
    .map((count) => formatCount(...count))
    .join(" and ");
}
