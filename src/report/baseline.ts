import { removePageCount } from "../assert/cause.ts";
import { writeFileAtomically } from "../common/files.ts";
import { type Baseline, type BaselineEntry, editBaseline } from "./baseline-file.ts";
import { listFailureGroups } from "./groups/build.ts";
import type { BaselineMark, CheckResult, Report, Traffic } from "./model.ts";
import { escapeControlCharacters, formatCount } from "./text.ts";
import { isFailureRetested } from "./traffic.ts";
import { isFailureOrError } from "./verdict.ts";

export { readBaseline } from "./baseline-file.ts";

interface Failure {
  id: string;
  cause: string;
  traffic?: Traffic;
}

interface BaselineComparison {
  /** Entries whose failure was seen again. */
  known: BaselineEntry[];
  /** Failures that no entry names. */
  unexpected: Failure[];
  /** Entries that were retested and no longer fail that way. Flaky ones are never stale. */
  stale: BaselineEntry[];
  /** Whether the run passes the gate. */
  ok: boolean;
  /** For the terminal. */
  text: string;
}

export function compareBaseline({ entries }: Baseline, report: Report): BaselineComparison {
  const failures = report.checks.flatMap(collectFailures);
  const isRetested = (entry: BaselineEntry): boolean =>
    report.checks.some((check) => check.id === entry.id && isFailureRetested(entry, check, report));
  const knownEntries = entries.filter((entry) => failures.some((failure) => isSameFailure(failure, entry)));
  const unexpectedFailures = failures.filter((failure) => !knownEntries.some((entry) => isSameFailure(failure, entry)));
  const obsoleteEntries = entries.filter((entry) => !knownEntries.includes(entry) && !entry.flaky && isRetested(entry));
  const matchesBaseline = unexpectedFailures.length === 0 && obsoleteEntries.length === 0;
  return {
    known: knownEntries,
    unexpected: unexpectedFailures,
    stale: obsoleteEntries,
    ok: matchesBaseline,
    text: formatComparison({
      known: knownEntries,
      unexpected: unexpectedFailures,
      stale: obsoleteEntries,
      ok: matchesBaseline,
    }),
  };
}

/** A copy of `report` in which each failure is marked as known or new, and the stale entries are listed. */
export function markFailures(baseline: Baseline, report: Report): Report {
  const { known, unexpected, stale } = compareBaseline(baseline, report);
  const newFailures = Map.groupBy(unexpected, ({ id }) => id);
  const getMark = (isNew: boolean): BaselineMark => (isNew ? "new" : "known");
  const checks = report.checks.map((check): CheckResult => {
    if (!isFailureOrError(check)) return check;
    const newCauses = new Set(newFailures.get(check.id)?.map(({ cause }) => cause));
    const findings = check.findings.map((finding) => ({
      ...finding,
      baseline: getMark(newCauses.has(check.outcome === "error" ? "error" : finding.cause.trim())),
    }));
    return { ...check, findings, baseline: getMark(newCauses.size > 0) };
  });
  const staleEntries = stale.map(({ id, cause, reason }) => ({ id, cause, reason }));
  const markedReport = {
    ...report,
    checks,
    baseline: { known: known.length, new: unexpected.length, stale: staleEntries },
  };
  return { ...markedReport, failure_groups: listFailureGroups(markedReport) };
}

/** Adds the new failures and removes the stale entries. Resolves with a summary line. */
export async function updateBaseline(path: string, baseline: Baseline, report: Report): Promise<string> {
  const { unexpected, stale } = compareBaseline(baseline, report);
  const addedEntries = unexpected.map(({ id, cause, traffic }) => ({
    id,
    cause,
    reason: "not explained yet",
    ...(traffic && { traffic: { route: traffic.route, probes: traffic.probes.join(" ") } }),
  }));
  await writeFileAtomically(path, editBaseline(baseline, stale, addedEntries));
  return `Updated ${path}: ${addedEntries.length} added, ${stale.length} removed.\n`;
}

/** An errored check, or a failure in an official report, has no findings, so its outcome is used as the cause. */
function collectFailures({ id, outcome, findings }: CheckResult): Failure[] {
  if (outcome === "pass" || outcome === "skip") return [];
  if (outcome === "error" || findings.length === 0) return [{ id, cause: outcome }];
  const trafficByCause = new Map(findings.map(({ cause, traffic }) => [cause.trim(), traffic]));
  return [...trafficByCause].map(([cause, traffic]) => ({ id, cause, traffic }));
}

function isSameFailure(one: Failure, other: Failure): boolean {
  return one.id === other.id && removePageCount(one.cause) === removePageCount(other.cause);
}

function formatComparison({ known, unexpected, stale, ok }: Omit<BaselineComparison, "text">): string {
  const countsText = `${formatCount(known.length, "known failure")} · ${unexpected.length} new · ${stale.length} stale`;
  const lines = [
    ...known.map(({ id, cause, reason }) => `KNOWN ${id}  ${reason || cause}`),
    ...unexpected.map(({ id, cause }) => `NEW   ${id}  ${cause}`),
    ...stale.map(({ id, cause }) => `STALE ${id}  no longer fails with: ${cause}`),
    ...(unexpected.length > 0 ? ["Fix each new failure, or accept it with --update-baseline."] : []),
    ...(stale.length > 0 ? ['Remove each stale entry (--update-baseline does), or mark it "flaky: true".'] : []),
    `Baseline ${ok ? "met" : "NOT MET"}: ${countsText}`,
  ];
  return `${lines.map(escapeControlCharacters).join("\n")}\n`;
}
