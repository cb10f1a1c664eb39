import { NEWEST_VERSION } from "../protocol/versions.ts";
import { listFailureGroups } from "../report/groups/build.ts";
import { formatVerdictLine } from "../report/messages.ts";
import type { Report } from "../report/model.ts";
import { formatCount } from "../report/text.ts";
import { buildReport } from "../runner/evaluation/build-report.ts";
import { EVIDENCE_NAMES } from "../traffic/evidence.ts";
import type { TrafficAuditor } from "./auditor.ts";
import { buildTarget } from "./partitions.ts";
import { UNKNOWN_BASE_URL } from "./sse-reader.ts";

/** `name` is the report's target if the traffic names no server. */
export function buildCaptureReport(auditor: TrafficAuditor, { name, label }: { name: string; label?: string }): Report {
  const { counts, missingCounts, secrets, unknownVersions } = auditor;
  const target = auditor.mainPartition?.target ?? buildTarget(name, NEWEST_VERSION);
  const exchanges = [...auditor.evidence].sort((a, b) => a.id - b.id);
  const missingEvidence = [...missingCounts].map(
    ([evidence, count]) => `${EVIDENCE_NAMES[evidence]} (${formatCount(count, "exchange")})`,
  );
  const omissions = [
    `only recorded traffic was audited: ${formatCount(counts.audited, "exchange")}, and ${counts.ignored} ignored`,
    ...(missingEvidence.length > 0 ? [`the capture lacks ${missingEvidence.join(", ")}`] : []),
    ...(auditor.isVersionAssumed
      ? [`the traffic states no version, so ${target.version} was assumed. Set --protocol-version`]
      : []),
  ];
  const report = buildReport({
    settings: {
      url: target.baseUrl === UNKNOWN_BASE_URL ? name : target.baseUrl,
      label,
      profile: "all",
      thorough: false,
      headers: {},
    },
    target,
    secrets: secrets.redactor,
    evaluatedChecks: auditor.buildResults(target.version),
    interrupted: false,
    omissions,
    excludedIds: [],
    isCapped: false,
    problems: [],
    leftBehind: [],
    responses: [],
    agentTasks: 0,
    exchanges,
    ...auditor.timeRange,
  });
  const captureReport: Report = {
    ...report,
    generated_at: new Date().toISOString().replace(/\.\d+/, ""),
    // The official suite's claims need its own requests.
    conformant: false,
    conformant_with_skips: false,
    seed: null,
    unknown_versions: [...new Set([...report.unknown_versions, ...unknownVersions])],
    requests: counts.audited,
    ignored_entries: counts.ignored,
    client_findings: auditor.clientFindings.getFindings(),
  };
  return {
    ...captureReport,
    failure_groups: listFailureGroups(captureReport),
    verdict_line: formatVerdictLine(captureReport),
  };
}
