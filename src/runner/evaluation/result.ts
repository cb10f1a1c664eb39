import { Blocked, type Inconclusive, MissingInput, NotApplicable } from "../../assert/skip-signals.ts";
import type { SecretRedactor } from "../../http/secrets.ts";
import { getSpecPath } from "../../protocol/requirements.ts";
import type { Version } from "../../protocol/versions.ts";
import type { Advisory, CheckResult, Finding } from "../../report/model.ts";
import type { Exchange } from "../../traffic/exchange.ts";
import { describeTaskCells } from "../../traffic/task-cells.ts";
import { OFFICIAL_CLASS_BY_ID } from "../planning/official.ts";
import { getCheckClass } from "../planning/select.ts";
import type { CheckEvaluation, RequirementViolation } from "./evaluate.ts";
import { buildFindings, formatCause, getPrimaryRequirement } from "./findings.ts";
import { findCausingTraffic, hasVariableTraffic, isAudit } from "./traffic.ts";

const MAX_REASON_LENGTH = 600;

export interface EvaluatedCheck {
  evaluation: CheckEvaluation;
  result: CheckResult;
  advisories: Advisory[];
}

/** Converts an evaluation to the report's format, with secrets masked. */
export function buildCheckResult(
  evaluation: CheckEvaluation,
  version: Version,
  secrets: SecretRedactor,
  exchanges: readonly Exchange[],
): EvaluatedCheck {
  const { check } = evaluation;
  const isMandatoryViolation = (violation: RequirementViolation): boolean => !getPrimaryRequirement(violation).advisory;
  const findings = buildFindings(evaluation.violations.filter(isMandatoryViolation), version, secrets);
  const warnings = buildFindings(
    evaluation.violations.filter((violation) => !isMandatoryViolation(violation)),
    version,
    secrets,
  );
  if (hasVariableTraffic(check)) {
    const violationsByCause = Map.groupBy(evaluation.violations, (violation) => formatCause(violation, secrets));
    for (const finding of [...findings, ...warnings]) {
      const violations = violationsByCause.get(finding.cause) ?? [];
      const traffic = findings.includes(finding) && findCausingTraffic(violations, exchanges);
      if (traffic) finding.traffic = traffic;
      const failingExchanges = evaluation.violations
        .filter((violation) => violations[0] && isSameMismatch(violation, violations[0]))
        .map(({ failure }) => failure.location.exchange);
      const cells = (check.isThorough || isAudit(check)) && describeTaskCells(failingExchanges, exchanges);
      if (cells) finding.occurs_in ??= cells;
    }
  }
  const { detail, evidence = [], ...outcome } = determineOutcome(evaluation, findings, warnings);
  const result: CheckResult = {
    id: check.id,
    title: check.title,
    class: getCheckClass(check),
    spec: getSpecPath(check.requirements[0], version),
    ...outcome,
    detail: secrets.maskAndTruncate(detail, findings.length > 0 ? Number.POSITIVE_INFINITY : MAX_REASON_LENGTH),
    ...(evaluation.internalError !== undefined && {
      traceback: secrets.maskSuiteText(String((evaluation.internalError as Error).stack)),
    }),
    official: OFFICIAL_CLASS_BY_ID.has(check.id),
    chapter: check.requirements[0].chapter,
    requirements: [
      ...new Set([
        ...check.requirements.map((requirement) => requirement.id),
        ...findings.flatMap((finding) => finding.requirements),
      ]),
    ],
    unverified_requirements: listUnverifiedRequirementIds(evaluation),
    ...(evaluation.skippedAssertions.length > 0 && {
      skipped_assertions: evaluation.skippedAssertions.map(({ requirements, reason }) => ({
        requirements: requirements.map((requirement) => requirement.id),
        reason,
      })),
    }),
    findings,
    evidence: [...new Set([...evidence, ...[...findings, ...warnings].flatMap((finding) => finding.evidence)])],
  };
  return { evaluation, result, advisories: warnings.map((warning) => ({ check: check.id, ...warning })) };
}

/** A cause includes the route, which differs by mode, so one mismatch may have a cause for each mode. */
function isSameMismatch(one: RequirementViolation, other: RequirementViolation): boolean {
  return (
    getPrimaryRequirement(one) === getPrimaryRequirement(other) &&
    one.failure.kind === other.failure.kind &&
    one.failure.location.path.at(-1) === other.failure.location.path.at(-1)
  );
}

type OutcomeFields = Pick<
  CheckResult,
  "outcome" | "skip_kind" | "detail" | "blocked_by" | "missing_inputs" | "advisory_only"
> & {
  evidence?: number[];
};

function determineOutcome(evaluation: CheckEvaluation, findings: Finding[], warnings: Finding[]): OutcomeFields {
  const { internalError, blockingSkips, nonBlockingSkips, evaluatedRequirements } = evaluation;
  if (internalError !== undefined)
    return { outcome: "error", skip_kind: null, detail: `Internal error in the suite: ${internalError}` };
  if (findings.length > 0) return { outcome: "fail", skip_kind: null, detail: summarizeFindings(findings) };
  const isBlockedByWarning = (signal: Inconclusive | Blocked): boolean =>
    signal instanceof Blocked &&
    evaluation.check.requirements.every((requirement) => requirement === signal.requirement || requirement.advisory);
  const skipSignals = blockingSkips.filter((signal) => !(warnings.length > 0 && isBlockedByWarning(signal)));
  const isAdvisory =
    evaluation.applicableRequirements.length > 0 &&
    evaluation.applicableRequirements.every((requirement) => requirement.advisory);
  if (skipSignals.length > 0) return buildInconclusiveResult(skipSignals, isAdvisory);
  if (warnings.length > 0)
    return { outcome: "pass", skip_kind: null, detail: `advisory: ${summarizeFindings(warnings)}` };
  const unverifiedIds = listUnverifiedRequirementIds(evaluation);
  const note = unverifiedIds.length > 0 ? `No evidence was observed for ${unverifiedIds.join(", ")}` : "";
  if (evaluatedRequirements.size > 0) return { outcome: "pass", skip_kind: null, detail: note };
  const advisorySkips = nonBlockingSkips.filter(
    (signal): signal is Inconclusive | Blocked => !(signal instanceof NotApplicable),
  );
  const notApplicableSignal = nonBlockingSkips.find((signal) => signal instanceof NotApplicable);
  if (advisorySkips.length > 0) return buildInconclusiveResult(advisorySkips, isAdvisory || !!notApplicableSignal);
  if (notApplicableSignal) return { outcome: "skip", skip_kind: "not_applicable", detail: notApplicableSignal.reason };
  const skipReasons = new Set(evaluation.skippedAssertions.map(({ reason }) => reason));
  const detail =
    skipReasons.size > 0
      ? `Every assertion was skipped: ${[...skipReasons].join("; ")}`
      : "No HTTP response contained a value that the requirement applies to, so it was not verified";
  return { outcome: "skip", skip_kind: "inconclusive", detail, ...(isAdvisory && { advisory_only: true }) };
}

function listUnverifiedRequirementIds({
  applicableRequirements,
  evaluatedRequirements,
  violations,
}: CheckEvaluation): string[] {
  const violatedRequirements = new Set(violations.flatMap(({ requirements }) => requirements));
  return applicableRequirements
    .filter((requirement) => !evaluatedRequirements.has(requirement) && !violatedRequirements.has(requirement))
    .map((requirement) => requirement.id);
}

/** A missing input is the reported cause only if no other cause would remain once the user supplied it. */
function buildInconclusiveResult(skips: (Inconclusive | Blocked)[], isAdvisory: boolean): OutcomeFields {
  const missingInputs = skips.filter((signal) => signal instanceof MissingInput).map((signal) => signal.input);
  const signal = skips.find((skip) => !(skip instanceof MissingInput)) ?? (skips[0] as MissingInput);
  const [detail, evidence] =
    signal instanceof Blocked
      ? [
          `Blocked by ${signal.requirement.id}, which the server violates. Fix that failure first`,
          [signal.failure.location.exchange],
        ]
      : [detectProviderFailure(signal.evidence) ?? signal.reason, signal.evidence];
  return {
    outcome: "skip",
    skip_kind: "inconclusive",
    detail,
    ...(signal instanceof Blocked && { blocked_by: signal.requirement.id }),
    ...(signal instanceof MissingInput && { missing_inputs: [...new Set(missingInputs)] }),
    ...(isAdvisory && { advisory_only: true }),
    evidence: evidence.map((exchange) => exchange.id),
  };
}

/** A task with `provider_error` is no evidence, so this reason replaces the check's own. */
function detectProviderFailure(evidence: Exchange[]): string | undefined {
  const errors = evidence.flatMap((exchange) => exchange.responses.map((response) => response.getField("error")));
  const failure = errors.find((error) => error.getField("code").value === "provider_error");
  return (
    failure && `The model provider failed (${failure.getField("message").string ?? "no error message"}). Run again`
  );
}

function summarizeFindings(findings: Finding[]): string {
  const lines = findings.slice(0, 3).map(({ where, expected, got }) => `${where}: expected ${expected}, got ${got}`);
  return lines.join("; ") + (findings.length > 3 ? `; and ${findings.length - 3} more` : "");
}
