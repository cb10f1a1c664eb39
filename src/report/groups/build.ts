import { CONFORMANCE_CLASSES } from "../../protocol/capabilities.ts";
import type { CheckResult, FailureGroup, Report } from "../model.ts";
import { isFailureOrError, isInconclusive } from "../verdict.ts";
import { clusterSignatures } from "./cluster.ts";
import { getSeverity, SEVERITIES } from "./severity.ts";
import { buildSignature, isCrossCutting, type Signature } from "./signature.ts";
import { listRoutes, summarizeCluster } from "./summary.ts";

/** Release 0.1.0 names the blocking requirement only in `detail`, and some checks name the blocking check there. */
const BLOCKER_IN_DETAIL = /depends on ([\w.-]+), which|as ([A-Z]+-\d+) reports/;

export interface GroupView extends FailureGroup {
  /** Empty for a check that errored or that the official suite reported. */
  signatures: Signature[];
  results: CheckResult[];
}

/** The report's `failure_groups`. */
export function listFailureGroups(report: Report): FailureGroup[] {
  return buildGroupViews(report).map(({ signatures, results, ...group }) => group);
}

/** Worst first. */
export function buildGroupViews(report: Report): GroupView[] {
  const exchanges = new Map(report.exchanges.map((exchange) => [exchange.id, exchange]));
  const failedChecks = report.checks.filter(isFailureOrError);
  const signatures = failedChecks.flatMap((check) =>
    check.findings.map((finding) => buildSignature(check, finding, exchanges.get(finding.evidence[0] ?? -1))),
  );
  const groups = [
    ...clusterSignatures(signatures).map((cluster) =>
      buildGroupView(summarizeCluster(cluster), cluster, [...new Set(cluster.map(({ check }) => check))]),
    ),
    ...failedChecks
      .filter((check) => check.findings.length === 0 || check.outcome === "error")
      .map((check) => buildGroupView(`${check.title}: ${check.detail}`, [], [check])),
  ];
  addBlockedChecks(groups, report.checks.filter(isInconclusive));
  return groups.sort(
    (a, b) =>
      SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
      CONFORMANCE_CLASSES.indexOf(a.class) - CONFORMANCE_CLASSES.indexOf(b.class) ||
      b.checks.length + b.blocked_checks.length - a.checks.length - a.blocked_checks.length,
  );
}

function buildGroupView(summary: string, signatures: Signature[], results: CheckResult[]): GroupView {
  const severities = new Set(signatures.map(getSeverity));
  const targetedChecks = signatures.filter((signature) => !isCrossCutting(signature)).map(({ check }) => check);
  const classes = new Set(results.map((check) => check.class));
  const baselineMarks =
    signatures.length > 0 ? signatures.map(({ finding }) => finding.baseline) : [results[0]?.baseline];
  return {
    summary,
    severity: SEVERITIES.find((severity) => severities.has(severity)) ?? "behavior",
    class: CONFORMANCE_CLASSES.find((candidate) => classes.has(candidate)) ?? "full",
    endpoints: listRoutes(signatures),
    checks: [...new Set([...targetedChecks, ...results].map(({ id }) => id))],
    blocked_checks: [],
    ...(baselineMarks[0] && { baseline: baselineMarks.includes("new") ? "new" : "known" }),
    signatures,
    results,
  };
}

function addBlockedChecks(groups: GroupView[], inconclusiveChecks: CheckResult[]): void {
  const groupByBlocker = new Map<string | undefined, GroupView>();
  for (const group of groups) {
    for (const { check, finding } of group.signatures) {
      const requirementKeys = finding.requirements.flatMap((id) => [id, `${id} ${finding.evidence[0]}`]);
      for (const key of [check.id, ...requirementKeys]) groupByBlocker.getOrInsert(key, group);
    }
  }
  for (const { id, detail, evidence, blocked_by } of inconclusiveChecks) {
    const [, requirementId, checkId] = BLOCKER_IN_DETAIL.exec(detail) ?? [];
    const blocker = blocked_by ?? requirementId ?? checkId;
    (groupByBlocker.get(`${blocker} ${evidence[0]}`) ?? groupByBlocker.get(blocker))?.blocked_checks.push(id);
  }
}
