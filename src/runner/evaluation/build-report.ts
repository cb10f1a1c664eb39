import { stripUrlCredentials } from "../../common/address.ts";
import { isObject } from "../../common/json.ts";
import { truncateText } from "../../common/truncate.ts";
import type { Target } from "../../driver/target.ts";
import type { SecretRedactor } from "../../http/secrets.ts";
import { CONFORMANCE_CLASSES, type ConformanceClass, includesClass } from "../../protocol/capabilities.ts";
import { SUITE_VERSION } from "../../protocol/package.ts";
import { isVersion, NEWEST_VERSION } from "../../protocol/versions.ts";
import { buildExchangeRecord } from "../../report/exchange-record.ts";
import { formatVerdictLine } from "../../report/messages.ts";
import { type CheckResult, type Outcome, type Problem, REPORT_VERSION, type Report } from "../../report/model.ts";
import { redactValue } from "../../report/redact.ts";
import { computeVerdict, isFailureOrError } from "../../report/verdict.ts";
import type { Exchange } from "../../traffic/exchange.ts";
import type { ObservedValue } from "../../traffic/observed-value.ts";
import type { Settings } from "../options.ts";
import { getOfferedVersions } from "../planning/discover.ts";
import { OFFICIAL_CLASS_BY_ID } from "../planning/official.ts";
import type { EvaluatedCheck } from "./result.ts";
import { collectSentTraffic, hasVariableTraffic, isAudit } from "./traffic.ts";

const MAX_NAME_LENGTH = 200;
const MAX_MESSAGE_LENGTH = 1_000;

/** The official suite fails the checks that an outage makes inconclusive here, so those skips support no claim. */
const NO_CONFORMANCE_CLAIMS = { conformant: false, conformant_with_skips: false, highest_class_passed: "" } as const;

interface FinishedRun {
  settings: Pick<Settings, "url" | "label" | "profile" | "headers" | "thorough">;
  target: Target;
  secrets: SecretRedactor;
  evaluatedChecks: EvaluatedCheck[];
  interrupted: boolean;
  omissions: string[];
  excludedIds: string[];
  isCapped: boolean;
  problems: Problem[];
  leftBehind: string[];
  /** Each task's response object. */
  responses: ObservedValue[];
  agentTasks: number;
  exchanges: readonly Exchange[];
  startedAt: number;
  endedAt: number;
}

export function buildReport(run: FinishedRun): Report {
  const { settings, target, secrets, startedAt } = run;
  const { discovery } = target;
  const isDisrupted = run.interrupted || run.problems.length > 0;
  const isIncomplete = run.isCapped || isDisrupted;
  const checks = run.evaluatedChecks.map(({ result, evaluation: { check } }) => ({
    ...result,
    partial_traffic: isIncomplete ? hasVariableTraffic(check) : run.omissions.length > 0 && isAudit(check),
  }));
  const countOutcome = (outcome: Outcome): number => checks.filter((check) => check.outcome === outcome).length;
  const maskName = (text: string): string => secrets.maskAndTruncateServerText(text, MAX_NAME_LENGTH);
  const partialReasons = [
    ...run.omissions,
    ...(run.interrupted ? ["interrupted"] : []),
    ...(run.problems.length > 0 ? ["some requests got no usable HTTP response"] : []),
    ...(countOutcome("pass") + countOutcome("fail") === 0 ? ["nothing was verified"] : []),
  ];
  const evidenceIds = new Set(checks.flatMap((check) => check.evidence));
  const recordContext = {
    secrets,
    secretHeaders: Object.keys(settings.headers),
    startedAt,
    locations: secrets.offendingLocations,
  };
  const report: Report = {
    protocol: "uhp",
    protocol_version: target.version,
    suite_protocol_version: NEWEST_VERSION,
    suite_version: SUITE_VERSION,
    generated_at: new Date(run.endedAt).toISOString().replace(/\.\d+/, ""),
    target: secrets.maskSuiteText(stripUrlCredentials(settings.url)),
    target_label: settings.label ?? "",
    implementation: getImplementationInfo(discovery, secrets),
    requested_class: target.class,
    ...computeOfficialClaims(checks, target.class),
    ...(isDisrupted && NO_CONFORMANCE_CLAIMS),
    summary: {
      pass: countOutcome("pass"),
      fail: countOutcome("fail"),
      skip: countOutcome("skip"),
      error: countOutcome("error"),
      total: checks.length,
    },
    checks,
    report_version: REPORT_VERSION,
    verdict: computeVerdict(checks, partialReasons),
    profile: settings.profile,
    thorough: settings.thorough,
    seed: target.seed,
    not_run: run.excludedIds,
    tested_version: target.version,
    unknown_versions: getOfferedVersions(discovery)
      .filter((version) => !isVersion(version))
      .map(maskName),
    partial_reasons: partialReasons,
    interrupted: run.interrupted,
    problems: run.problems.map(({ kind, message }) => ({
      kind,
      message: secrets.maskAndTruncate(message, MAX_MESSAGE_LENGTH),
    })),
    left_behind: run.leftBehind.map((object) => truncateText(secrets.maskKeys(object), MAX_NAME_LENGTH)),
    advisories: run.evaluatedChecks.flatMap(({ advisories }) => advisories),
    agent_tasks: run.agentTasks,
    tokens: sumTokenUsage(run.responses),
    requests: run.exchanges.length,
    duration_ms: Math.round(run.endedAt - startedAt),
    exchanges: run.exchanges
      .filter(({ id }) => evidenceIds.has(id))
      .map((exchange) => ({
        ...buildExchangeRecord(exchange, recordContext),
        ...(exchange.probeId && { probe: exchange.probeId }),
      })),
    traffic: collectSentTraffic(run.exchanges),
  };
  return { ...report, verdict_line: formatVerdictLine(report) };
}

type OfficialClaims = Pick<
  Report,
  "conformant" | "conformant_with_skips" | "skipped_not_verified" | "coverage" | "highest_class_passed"
>;

/** Computed over the official ids as in the official suite, except that a failed additional check also counts. */
function computeOfficialClaims(checks: CheckResult[], requested: ConformanceClass): OfficialClaims {
  const outcomes = new Map(checks.map((check) => [check.id, check.outcome]));
  const listOfficialIds = (maxClass: ConformanceClass): string[] =>
    [...OFFICIAL_CLASS_BY_ID].filter(([, checkClass]) => includesClass(maxClass, checkClass)).map(([id]) => id);
  const passesClass = (maxClass: ConformanceClass): boolean =>
    listOfficialIds(maxClass).every((id) => outcomes.get(id) === "pass") &&
    !checks.some((check) => includesClass(maxClass, check.class) && isFailureOrError(check));
  const requiredCheckIds = listOfficialIds(requested);
  const notRun = requiredCheckIds.filter((id) => !outcomes.has(id));
  return {
    conformant: passesClass(requested),
    conformant_with_skips: notRun.length === 0 && !checks.some(isFailureOrError),
    skipped_not_verified: checks.filter((check) => check.outcome === "skip").map((check) => check.id),
    coverage: {
      complete: notRun.length === 0,
      required: requiredCheckIds.length,
      reported: requiredCheckIds.length - notRun.length,
      not_run: notRun,
      duplicate_or_unknown: [],
    },
    highest_class_passed:
      CONFORMANCE_CLASSES.findLast((checkClass) => includesClass(requested, checkClass) && passesClass(checkClass)) ??
      "",
  };
}

function getImplementationInfo(discovery: ObservedValue, secrets: SecretRedactor): Report["implementation"] {
  const { value } = discovery.getField("implementation");
  if (!isObject(value)) return {};
  return JSON.parse(JSON.stringify(redactValue(value, secrets, { isVisible: true })), (_, member) =>
    typeof member === "string" ? truncateText(member, MAX_NAME_LENGTH) : member,
  );
}

function sumTokenUsage(responses: ObservedValue[]): Report["tokens"] {
  const collectTokenCounts = (field: string): number[] =>
    responses.flatMap((response) => response.getField(["usage", field]).number ?? []);
  const sumIntegers = (numbers: number[]): number => numbers.filter(Number.isSafeInteger).reduce((a, b) => a + b, 0);
  const [input, output] = [collectTokenCounts("input_tokens"), collectTokenCounts("output_tokens")];
  return input.length + output.length > 0 ? { input: sumIntegers(input), output: sumIntegers(output) } : null;
}
