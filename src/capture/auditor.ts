import { Inconclusive, NotApplicable } from "../assert/skip-signals.ts";
import { NO_TRAFFIC_REASON, type TrafficAudit } from "../definition/audit.ts";
import { NEWEST_VERSION, PROTOCOL_VERSIONS, type Version } from "../protocol/versions.ts";
import type { CheckEvaluation, RequirementViolation } from "../runner/evaluation/evaluate.ts";
import { formatCause } from "../runner/evaluation/findings.ts";
import { buildCheckResult, type EvaluatedCheck } from "../runner/evaluation/result.ts";
import { EVIDENCE_NAMES, type Evidence, WITHHELD_PLACEHOLDER } from "../traffic/evidence.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { CaptureSecrets } from "./capture-secrets.ts";
import { ClientFindingTracker } from "./client-findings.ts";
import { type AuditEvaluation, evaluatePartition } from "./evaluate-partition.ts";
import { findUnknownVersion, getStatedVersion, type Partition, Partitioner } from "./partitions.ts";
import type { AuditEvent } from "./public-types.ts";
import type { RelatedExchanges } from "./related-exchanges.ts";
import { ReplayDetector } from "./replays.ts";
import { isServerResponse, isUhpRequest } from "./uhp-filter.ts";

/** Each finding retains its exchanges, and a server chooses the field names in a cause. */
const MAX_CAUSES_PER_AUDIT = 200;
const JSON_STRING = /"(?:[^"\\]|\\.){0,60000}(?:"|$)/gs;

interface AuditState extends AuditEvaluation {
  occurrencesByCause: Map<string, number>;
}

/** Audits traffic in batches, and retains only what a report needs. */
export class TrafficAuditor {
  readonly secrets = new CaptureSecrets();
  readonly clientFindings = new ClientFindingTracker();
  readonly evidence = new Set<Exchange>();
  readonly unknownVersions = new Set<string>();
  /** The number of audited exchanges that lack each kind of evidence. */
  readonly missingCounts = new Map<Evidence, number>();
  readonly counts = { audited: 0, ignored: 0 };
  /** The partition with the most exchanges, which the report's header describes. */
  mainPartition: (Omit<Partition, "exchanges"> & { exchangeCount: number }) | undefined;
  readonly timeRange = { startedAt: 0, endedAt: 0 };
  isVersionAssumed = false;
  private readonly audits: readonly TrafficAudit[];
  private readonly requestedVersion: Version | undefined;
  private readonly onEvent: ((event: AuditEvent) => void) | undefined;
  private readonly states = new Map<TrafficAudit, AuditState>();
  private readonly reportedViolations = new WeakMap<Exchange, Set<string>>();
  private partitioner = new Partitioner();
  private replayDetector = new ReplayDetector();
  private versionCounts = new Map<Version, number>();

  constructor(audits: readonly TrafficAudit[], version: Version | undefined, onEvent?: (event: AuditEvent) => void) {
    this.audits = audits;
    this.requestedVersion = version;
    this.onEvent = onEvent;
  }

  /** Two captures may overlap, or differ in their clocks, so no audit compares their exchanges. */
  startCapture(): void {
    this.partitioner = new Partitioner();
    this.replayDetector = new ReplayDetector();
    this.versionCounts = new Map();
  }

  /** `related` supplies the earlier exchanges that this batch is compared with. */
  auditBatch(
    exchanges: readonly Exchange[],
    isUhpServer: (exchange: Exchange) => boolean,
    related?: RelatedExchanges,
  ): void {
    for (const exchange of exchanges) this.secrets.addTraffic(exchange);
    const requests = exchanges.filter((exchange) => isUhpServer(exchange) && isUhpRequest(exchange));
    for (const exchange of requests.toSorted((a, b) => a.endedAt - b.endedAt))
      for (const finding of this.clientFindings.addExchange(exchange))
        this.onEvent?.({ type: "client_finding", finding });
    for (const exchange of requests.toSorted((a, b) => a.request.sentAt - b.request.sentAt))
      this.replayDetector.markReplay(exchange);
    const auditedExchanges = requests.filter((exchange) => isServerResponse(exchange) && this.acceptVersion(exchange));
    this.counts.audited += auditedExchanges.length;
    this.counts.ignored += exchanges.length - auditedExchanges.length;
    for (const exchange of auditedExchanges) {
      const { timeRange } = this;
      timeRange.startedAt = Math.min(
        timeRange.startedAt || exchange.request.sentAt,
        exchange.request.sentAt || timeRange.startedAt,
      );
      timeRange.endedAt = Math.max(timeRange.endedAt, exchange.endedAt);
      this.partitioner.recordDiscovery(exchange);
      for (const evidence of exchange.missingEvidence ?? []) incrementCount(this.missingCounts, evidence);
    }
    if (auditedExchanges.length === 0) return;

    const traffic = related?.addExchanges(auditedExchanges) ?? auditedExchanges;
    for (const partition of this.partitioner.splitTraffic(traffic, this.createVersionResolver(traffic))) {
      const { exchanges: members, ...server } = partition;
      if (members.length >= (this.mainPartition?.exchangeCount ?? 0))
        this.mainPartition = { ...server, exchangeCount: members.length };
      for (const result of evaluatePartition(this.audits, partition))
        this.mergeEvaluation(result, server.target.version);
    }
  }

  /** The result of each audit so far. */
  buildResults(version: Version): EvaluatedCheck[] {
    return [...this.states.values()].map(({ evaluation, missingEvidence, occurrencesByCause }) => {
      // One name, so that audits with the same cause are listed together.
      const [, missingName] =
        Object.entries(EVIDENCE_NAMES).find(([name]) => missingEvidence.has(name as Evidence)) ?? [];
      const skipSignal = missingName
        ? new Inconclusive(`The capture lacks ${missingName}`)
        : new NotApplicable(NO_TRAFFIC_REASON);
      const result = this.buildResult({ ...evaluation, nonBlockingSkips: [skipSignal] }, version);
      for (const finding of [...result.result.findings, ...result.advisories]) {
        const repeatCount = (occurrencesByCause.get(finding.cause) ?? 1) - 1;
        if (repeatCount > 0) finding.repeats = repeatCount;
        // A script would need the content that the report withholds.
        finding.reproduction = null;
      }
      return result;
    });
  }

  private buildResult(evaluation: CheckEvaluation, version: Version): EvaluatedCheck {
    return buildCheckResult(evaluation, version, this.secrets.redactor, []);
  }

  /** Traffic of a version that the suite does not know is audited only on request. */
  private acceptVersion(exchange: Exchange): boolean {
    const [version, unknownVersion] = [getStatedVersion(exchange), findUnknownVersion(exchange)];
    if (version) incrementCount(this.versionCounts, version);
    if (!unknownVersion || this.requestedVersion) return true;
    if (this.unknownVersions.size < PROTOCOL_VERSIONS.length) this.unknownVersions.add(unknownVersion);
    return false;
  }

  private createVersionResolver(traffic: Exchange[]): (exchange: Exchange) => Version {
    const { requestedVersion, versionCounts } = this;
    const [[mostFrequent] = []] = [...versionCounts].sort(([, a], [, b]) => b - a);
    // A requested version that the traffic never states replaces the one that it mostly does.
    const replacedVersion = requestedVersion && !versionCounts.has(requestedVersion) ? mostFrequent : undefined;
    const defaultVersion = requestedVersion ?? mostFrequent ?? this.assumeVersion(traffic);
    return (exchange) => {
      const version = getStatedVersion(exchange);
      return version && version !== replacedVersion ? version : defaultVersion;
    };
  }

  /** The newest version under which `traffic` has the fewest violations, so that a guess causes none. */
  private assumeVersion(traffic: Exchange[]): Version {
    this.isVersionAssumed = true;
    let [bestVersion, fewestCount] = [NEWEST_VERSION, Number.POSITIVE_INFINITY];
    for (const version of PROTOCOL_VERSIONS.toReversed()) {
      const violationCount = this.partitioner
        .splitTraffic(traffic, () => version)
        .flatMap((partition) => evaluatePartition(this.audits, partition))
        .reduce((sum, { evaluation }) => sum + evaluation.violations.length, 0);
      if (violationCount === 0) return version;
      if (violationCount < fewestCount) [bestVersion, fewestCount] = [version, violationCount];
    }
    return bestVersion;
  }

  private mergeEvaluation({ audit, evaluation, missingEvidence }: AuditEvaluation, version: Version): void {
    const state = this.states.getOrInsertComputed(audit, () => ({
      audit,
      evaluation: {
        ...evaluation,
        check: audit.check,
        violations: [],
        blockingSkips: [],
        externalViolations: [],
        skippedAssertions: [],
      },
      missingEvidence,
      occurrencesByCause: new Map(),
    }));
    const mergedEvaluation = state.evaluation;
    mergedEvaluation.applicableRequirements = [
      ...new Set([...mergedEvaluation.applicableRequirements, ...evaluation.applicableRequirements]),
    ];
    mergedEvaluation.internalError ??= evaluation.internalError;
    for (const requirement of evaluation.evaluatedRequirements) mergedEvaluation.evaluatedRequirements.add(requirement);
    for (const evidence of missingEvidence) state.missingEvidence.add(evidence);
    for (const violation of evaluation.violations) this.recordViolation(state, violation, version);
  }

  private recordViolation(state: AuditState, violation: RequirementViolation, version: Version): void {
    const { evaluation, occurrencesByCause } = state;
    const { location, comparedWith = [], kind, expected } = violation.failure;
    // An exchange is evaluated again with each later batch that it is related to.
    const reportedKeys = this.reportedViolations.getOrInsertComputed(location.exchange, () => new Set());
    const key = [evaluation.check.id, violation.requirements[0]?.id, location.within, location.path, kind].join();
    if (reportedKeys.has(key)) return;
    reportedKeys.add(key);
    const { redactor } = this.secrets;
    if (!occurrencesByCause.has(formatCause(violation, redactor))) {
      if (occurrencesByCause.size >= MAX_CAUSES_PER_AUDIT) return;
      for (const exchange of [location.exchange, ...comparedWith]) {
        this.secrets.addEvidence(exchange);
        this.evidence.add(exchange);
      }
    }
    // The evidence may have added a credential that the cause contains.
    if (incrementCount(occurrencesByCause, formatCause(violation, redactor)) > 1) return;
    // A quoted string with a space is someone's text, not an id or a protocol value.
    const withholdText = (literal: string): string => (/\s|\\/.test(literal) ? `"${WITHHELD_PLACEHOLDER}"` : literal);
    const redactedViolation = {
      ...violation,
      failure: { ...violation.failure, expected: expected.replace(JSON_STRING, withholdText) },
    };
    evaluation.violations.push(redactedViolation);
    if (!this.onEvent) return;
    const { result, advisories } = this.buildResult({ ...evaluation, violations: [redactedViolation] }, version);
    for (const finding of result.findings) this.onEvent({ type: "finding", finding: { check: result.id, ...finding } });
    for (const finding of advisories) this.onEvent({ type: "advisory", finding });
  }
}

function incrementCount<Key>(counts: Map<Key, number>, key: Key): number {
  const count = (counts.get(key) ?? 0) + 1;
  counts.set(key, count);
  return count;
}
