import type { ConformanceClass } from "../protocol/capabilities.ts";
import { formatVerdictLine } from "./messages.ts";
import type { CheckResult, Report, Verdict } from "./model.ts";
import { STOP_AT_FIRST_ISSUE } from "./parse-options.ts";
import { officialReportSchema } from "./schema.ts";

/** Early releases record no coverage. A report with fewer checks than the first one had was a filtered run. */
const FIRST_RELEASE_CHECK_COUNTS: Record<ConformanceClass, number> = { core: 37, extended: 45, full: 52 };

/** Converts an official suite's report to `Report`. Its single skip kind maps to inconclusive. */
export function convertOfficialReport(document: unknown): Report {
  const officialReport = officialReportSchema.parse(document, STOP_AT_FIRST_ISSUE);
  const checks = officialReport.checks.map(
    (check): CheckResult => ({
      ...check,
      official: true,
      chapter: /([\w-]+)\.md/.exec(check.spec)?.[1] ?? "other",
      requirements: [],
      skip_kind: check.outcome === "skip" ? "inconclusive" : null,
      findings: [],
      evidence: [],
    }),
  );
  const coverage =
    officialReport.coverage ??
    estimateCoverage(checks.length, FIRST_RELEASE_CHECK_COUNTS[officialReport.requested_class]);
  const verdict = computeOfficialVerdict(checks, coverage.complete);
  const report: Report = {
    suite_protocol_version: officialReport.protocol_version,
    suite_version: "unknown",
    generated_at: "",
    target_label: "",
    implementation: {},
    conformant_with_skips: verdict === "passed" || verdict === "unverified",
    skipped_not_verified: checks.filter((check) => check.outcome === "skip").map((check) => check.id),
    ...officialReport,
    coverage,
    checks,
    report_version: 1,
    verdict,
    profile: "official",
    thorough: false,
    seed: null,
    tested_version: officialReport.protocol_version,
    unknown_versions: [],
    partial_reasons: coverage.complete ? [] : [`${coverage.reported} of ${coverage.required} checks were reported.`],
    interrupted: false,
    problems: [],
    left_behind: [],
    advisories: [],
    agent_tasks: 0,
    tokens: null,
    requests: 0,
    duration_ms: 0,
    exchanges: [],
  };
  return { ...report, verdict_line: formatVerdictLine(report) };
}

function estimateCoverage(reported: number, minRequiredCount: number): Report["coverage"] {
  const requiredCount = Math.max(reported, minRequiredCount);
  return {
    complete: reported === requiredCount,
    required: requiredCount,
    reported,
    not_run: [],
    duplicate_or_unknown: [],
  };
}

function computeOfficialVerdict(checks: CheckResult[], complete: boolean): Verdict {
  const outcomes = new Set(checks.map((check) => check.outcome));
  if (outcomes.has("fail") || outcomes.has("error")) return "failed";
  if (!complete) return "partial";
  return outcomes.has("skip") ? "unverified" : "passed";
}
