import type { Finding, Report } from "./model.ts";
import { isFailureRetested } from "./traffic.ts";
import { isFailureOrError } from "./verdict.ts";
import { buildCheckViews, type CheckView } from "./view.ts";

type ChangeKind = "regressed" | "fixed" | "improved" | "notRetested" | "changed" | "added" | "unchanged";

export interface CheckChange {
  before: CheckView | undefined;
  after: CheckView;
  /** The findings whose cause only the newer report has. */
  gained: Finding[];
  /** The findings of the older report that were retested and did not occur. */
  lost: Finding[];
}

/** `improved` checks still fail, for fewer causes. `added` and `removed` checks are in only one report. */
export interface ReportDiff extends Record<ChangeKind, CheckChange[]> {
  removed: CheckView[];
}

/** Matches checks by id. A check regressed if it newly fails, gained a cause, or passed and is now inconclusive. */
export function diffReports(older: Report, newer: Report): ReportDiff {
  const olderChecks = new Map(buildCheckViews(older).map((check) => [check.id, check]));
  const changes = buildCheckViews(newer).map((after) => buildChange(olderChecks.get(after.id), after, newer));
  const changesByKind = Map.groupBy(changes, classifyChange);
  const newerCheckIds = new Set(newer.checks.map((check) => check.id));
  return {
    regressed: changesByKind.get("regressed") ?? [],
    fixed: changesByKind.get("fixed") ?? [],
    improved: changesByKind.get("improved") ?? [],
    notRetested: changesByKind.get("notRetested") ?? [],
    changed: changesByKind.get("changed") ?? [],
    added: changesByKind.get("added") ?? [],
    unchanged: changesByKind.get("unchanged") ?? [],
    removed: [...olderChecks.values()].filter((check) => !newerCheckIds.has(check.id)),
  };
}

function buildChange(before: CheckView | undefined, after: CheckView, newer: Report): CheckChange {
  const subtractCauses = (findings: Finding[], others: Finding[]): Finding[] => {
    const otherCauses = new Set(others.map(({ cause }) => cause));
    return findings.filter(({ cause }) => !otherCauses.has(cause));
  };
  // The official suite's reports name no causes, so there is nothing to compare with.
  const isComparable = [before, after].every((check) => check?.outcome !== "fail" || check.findings.length > 0);
  const absentFindings = isComparable ? subtractCauses(before?.findings ?? [], after.findings) : [];
  return {
    before,
    after,
    gained: isComparable ? subtractCauses(after.findings, before?.findings ?? []) : [],
    lost: absentFindings.filter((finding) => isFailureRetested(finding, after, newer)),
  };
}

function classifyChange({ before, after, gained, lost }: CheckChange): ChangeKind {
  if (isFailureOrError(after) && (!before || !isFailureOrError(before))) return "regressed";
  if (!before) return "added";
  if (before.findings.length > 0 && gained.length > 0) return "regressed";
  if (before.outcome === "pass" && after.status === "inconclusive") return "regressed";
  if (isFailureOrError(before) && after.outcome === "pass")
    return lost.length === before.findings.length ? "fixed" : "notRetested";
  if (lost.length > 0) return "improved";
  return before.status === after.status ? "unchanged" : "changed";
}
