import type { Advisory, CheckResult, ExchangeRecord, Report } from "./model.ts";

/** Display statuses, most severe first. They distinguish pass from warn, and the two skip kinds. */
export const CHECK_STATUSES = ["fail", "error", "warn", "inconclusive", "pass", "not_applicable"] as const;
export type Status = (typeof CHECK_STATUSES)[number];

export interface CheckView extends CheckResult {
  status: Status;
  advisories: Advisory[];
}

export function buildCheckView(check: CheckResult, advisories: Advisory[]): CheckView {
  return { ...check, advisories, status: getCheckStatus(check, advisories) };
}

function getCheckStatus(check: CheckResult, advisories: Advisory[]): Status {
  if (check.outcome === "skip") return check.skip_kind ?? "inconclusive";
  return check.outcome === "pass" && advisories.length > 0 ? "warn" : check.outcome;
}

/** The checks of a report, each with its status and its advisories. */
export function buildCheckViews(report: Report): CheckView[] {
  const advisories = Map.groupBy(report.advisories, (advisory) => advisory.check);
  return report.checks.map((check) => buildCheckView(check, advisories.get(check.id) ?? []));
}

export function filterByStatus(checks: CheckView[], ...statuses: Status[]): CheckView[] {
  return checks.filter((check) => statuses.includes(check.status));
}

export function groupByChapter(checks: CheckView[]): [chapter: string, checks: CheckView[]][] {
  return [...Map.groupBy(checks, (check) => check.chapter)];
}

/** The ids of the checks with status `kind`, grouped by skip reason. */
export function groupSkipsByReason(checks: CheckView[], kind: Status): [reason: string, ids: string[]][] {
  const groups = Map.groupBy(filterByStatus(checks, kind), (check) => check.detail);
  return [...groups].map(([reason, group]) => [reason, group.map((check) => check.id)]);
}

export function getEvidenceExchanges(report: Report, evidence: number[]): ExchangeRecord[] {
  return evidence.flatMap((id) => report.exchanges.find((exchange) => exchange.id === id) ?? []);
}

/** What `--rerun` selects. */
export function getRerunCheckIds(report: Report): string[] {
  return filterByStatus(buildCheckViews(report), "fail", "error", "inconclusive").map((check) => check.id);
}
