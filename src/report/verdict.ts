import type { CheckResult, Report, Verdict } from "./model.ts";

export const EXIT_CODES = { ok: 0, failed: 1, noVerdict: 2, interrupted: 130 } as const;

export function isFailureOrError({ outcome }: CheckResult): boolean {
  return outcome === "fail" || outcome === "error";
}

export function isInconclusive({ skip_kind }: CheckResult): boolean {
  return skip_kind === "inconclusive";
}

/** Whether the check leaves a MUST unverified for a cause other than a missing optional input. */
export function isBlockingSkip(check: CheckResult): boolean {
  return isInconclusive(check) && !check.missing_inputs && !check.advisory_only;
}

/** `--strict` does not imply `--install-packages`, so a skip for lack of that flag is exempt. */
function isStrictSkip(check: CheckResult): boolean {
  return isInconclusive(check) && !check.missing_inputs?.includes("--install-packages");
}

export function computeVerdict(checks: readonly CheckResult[], partialReasons: readonly string[]): Verdict {
  if (checks.some(isFailureOrError)) return "failed";
  if (partialReasons.length > 0) return "partial";
  return checks.some(isBlockingSkip) ? "unverified" : "passed";
}

/** The baseline decides, if one was applied. */
function failsGate({ baseline, verdict }: Report): boolean {
  return baseline ? baseline.new + baseline.stale.length > 0 : verdict === "failed";
}

/** `failed` overrides whether the run counts as failed. */
export function exitStatusOf(report: Report, { strict = false, failed = failsGate(report) } = {}): number {
  if (report.interrupted) return EXIT_CODES.interrupted;
  const isHarnessBroken = report.problems.some(({ kind }) => kind === "no_task_ran" || kind === "most_tasks_failed");
  if (failed && !isHarnessBroken) return EXIT_CODES.failed;
  const hasNoEvaluatedChecks = report.summary.pass + report.summary.fail === 0;
  if (report.problems.length > 0 || hasNoEvaluatedChecks) return EXIT_CODES.noVerdict;
  return strict && (report.advisories.length > 0 || report.checks.some(isStrictSkip))
    ? EXIT_CODES.failed
    : EXIT_CODES.ok;
}
