import { defineVariant, overrideOptions, type ServerPatchSet } from "../../stubs/patches/index.ts";
import type { Check } from "../definition/check.ts";
import { unwrapProbe } from "../definition/probe.ts";
import { includesClass } from "../protocol/capabilities.ts";
import { getRequirement } from "../protocol/requirements.ts";
import { PROTOCOL_VERSIONS } from "../protocol/versions.ts";
import type { CheckResult, Finding, Report } from "../report/model.ts";
import { isFailureOrError, isInconclusive } from "../report/verdict.ts";
import { isDeletable } from "../runner/cleanup/removal-plan.ts";
import { isAudit } from "../runner/evaluation/traffic.ts";
import { OFFICIAL_CLASS_BY_ID } from "../runner/planning/official.ts";
import { getCheckClass } from "../runner/planning/select.ts";
import { runAgainstReferenceServer, runSeededTrial } from "./reference-run.ts";
import { selectSample } from "./sample.ts";

const MAX_REQUIREMENTS_PER_DEFECT = 3;
const MAX_FAILED_CHECK_COUNT = 5;

/** The self-test result for one server. It passes if `complaints` is empty. */
export interface SelfTestResult {
  id: string;
  kind: "clean" | "variant" | "defect";
  /** The rules that it breaks, each with the checks that caught it through an assertion about that rule. */
  caught: Record<string, string[]>;
  complaints: string[];
  /** Of a defect: its report's number of failure groups. 1 is right, and 0 means that it causes only advisories. */
  failure_group_count?: number;
}

export const CLEAN_SERVERS: ServerPatchSet[] = PROTOCOL_VERSIONS.map((version) =>
  defineVariant(
    `clean-${version}`,
    overrideOptions({
      versions: PROTOCOL_VERSIONS.filter((candidate) => candidate <= version),
      defaultVersion: version,
    }),
  ),
);

/** A clean server must satisfy every requirement, advisory ones included, and leave no check inconclusive. */
export async function proveCleanServer(
  server: ServerPatchSet,
  checks: readonly Check[],
  isSeeded = false,
): Promise<SelfTestResult> {
  const { report, violations } = await runTrial(checks, server, isSeeded);
  const failureMessages = [
    ...violations,
    ...report.checks.filter((result) => isFailureOrError(result) || isInconclusive(result)).map(formatCheckResult),
    ...report.advisories.map(
      ({ check, where, expected, got }) => `${check} warn: ${where}: expected ${expected}, got ${got}`,
    ),
    ...getProblemMessages(report),
    ...report.left_behind.filter(isDeletable).map((object) => `left behind: ${object}`),
  ];
  return { id: server.id, kind: "clean", caught: {}, complaints: failureMessages };
}

export async function proveVariant(
  server: ServerPatchSet,
  checks: readonly Check[],
  isSeeded = false,
): Promise<SelfTestResult> {
  // A narrowed proof may hold no check for a variant that claims a lower class.
  const claimedClass = server.patches.findLast(({ options }) => options?.class)?.options?.class ?? "full";
  const isApplicable = checks.some((check) => includesClass(claimedClass, getCheckClass(check)));
  if (!isApplicable) return { id: server.id, kind: "variant", caught: {}, complaints: [] };
  const { report, violations } = await runTrial(checks, server, isSeeded);
  // A backend that is down is legal, although it leaves the run without a verdict.
  // A key with a restricted scope is legal too, and still a problem of the run.
  const problems = report.problems.filter(({ kind }) => kind !== "capability_unusable" && kind !== "key_scope");
  const problemMessages = problems.map(({ message }) => message);
  const failureMessages = [
    ...violations,
    ...report.checks.filter(isFailureOrError).map(formatCheckResult),
    ...problemMessages,
  ];
  return { id: server.id, kind: "variant", caught: {}, complaints: failureMessages };
}

/** Runs the checks that verify its rules. `full` adds every check of a default run, and a user's objects. */
export async function proveDefect(
  defect: ServerPatchSet,
  checks: readonly Check[],
  full: boolean,
): Promise<SelfTestResult> {
  const requirements = [...new Set(defect.violatedRequirements.map(getRequirement))];
  const verifiesDefectRequirement = (check: Check): boolean =>
    requirements.some((requirement) => check.requirements.includes(requirement));
  // An audit verifies the other requirements, on the traffic of the thorough checks that run tasks.
  const hasThoroughCheck = checks.some((check) => check.isThorough && verifiesDefectRequirement(check));
  const isThoroughCheckNeeded = hasThoroughCheck ? verifiesDefectRequirement : runsTasks;
  const selectedChecks = checks.filter((check) =>
    check.isThorough ? defect.isThorough && isThoroughCheckNeeded(check) : full || verifiesDefectRequirement(check),
  );
  const { report, violations } = await runTrial(selectedChecks, defect, full);

  const getFindings = (result: CheckResult): Finding[] => [
    ...result.findings,
    ...report.advisories.filter((advisory) => advisory.check === result.id),
  ];
  const getDetectingCheckIds = (id: string): string[] =>
    report.checks
      .filter((result) => getFindings(result).some((finding) => finding.requirements.includes(id)))
      .map((result) => result.id);
  const checkIdsByRequirement = Object.fromEntries(requirements.map(({ id }) => [id, getDetectingCheckIds(id)]));

  const auditIds = checks.filter(isAudit).map(({ id }) => id);
  // An audit may need traffic that only the checks of other requirements cause.
  const isMissed = Object.values(checkIdsByRequirement).some((checkIds) => checkIds.length === 0);
  if (isMissed && !full && selectedChecks.some(({ id }) => auditIds.includes(id)))
    return proveDefect(defect, checks, true);
  const failedChecks = report.checks.filter(
    ({ id, outcome }) => outcome === "fail" && !OFFICIAL_CLASS_BY_ID.has(id) && !auditIds.includes(id),
  );
  const formatRelatedResults = (id: string): string =>
    report.checks
      .filter((result) => result.requirements.includes(id) || isFailureOrError(result))
      .map(formatCheckResult)
      .join(" | ");
  const failureMessages = [
    ...violations,
    requirements.length > MAX_REQUIREMENTS_PER_DEFECT &&
      `names ${requirements.length} rules; a defect is one mistake, with ${MAX_REQUIREMENTS_PER_DEFECT} at most`,
    failedChecks.length > MAX_FAILED_CHECK_COUNT &&
      `fails ${failedChecks.length} checks: ${failedChecks.map(({ id }) => id).join(" ")}`,
    ...requirements.map(
      ({ id }) =>
        !checkIdsByRequirement[id]?.length &&
        `no check caught ${id} (${formatRelatedResults(id) || "none verifies it"})`,
    ),
    ...report.checks.filter((result) => result.outcome === "error").map(formatCheckResult),
  ].filter((errorMessage) => errorMessage !== false);
  return {
    id: defect.id,
    kind: "defect",
    caught: checkIdsByRequirement,
    complaints: failureMessages,
    failure_group_count: report.failure_groups?.length,
  };
}

/** On the clean server, a check gives the same outcome alone, and among the others in any order. */
export async function proveIndependence(checks: readonly Check[]): Promise<SelfTestResult> {
  const runOnCleanServer = async (selectedChecks: readonly Check[]): Promise<CheckResult[]> =>
    (await runAgainstReferenceServer(selectedChecks, [], { thorough: true })).checks;
  const outcomeByCheckId = new Map((await runOnCleanServer(checks)).map((result) => [result.id, result.outcome]));
  const shuffledChecks = selectSample(checks, "independence");
  const results = await runOnCleanServer(shuffledChecks);
  for (const check of checks) results.push(...(await runOnCleanServer([check])));
  const failureMessages = results
    .filter((result) => result.outcome !== outcomeByCheckId.get(result.id))
    .map(formatCheckResult);
  return { id: "each-check-alone-and-shuffled", kind: "clean", caught: {}, complaints: failureMessages };
}

function runsTasks({ uses }: Check): boolean {
  return Object.values(uses).some((dependency) => unwrapProbe(dependency).taskCount > 0);
}

async function runTrial(
  checks: readonly Check[],
  { patches }: ServerPatchSet,
  isSeeded: boolean,
): ReturnType<typeof runSeededTrial> {
  const options = { thorough: checks.some((check) => check.isThorough) };
  return isSeeded
    ? runSeededTrial(checks, patches, options)
    : { report: await runAgainstReferenceServer(checks, patches, options), violations: [] };
}

function getProblemMessages(report: Report): string[] {
  return report.problems.map(({ message }) => message);
}

function formatCheckResult({ id, outcome, detail, traceback }: CheckResult): string {
  return `${id} ${outcome}${detail && `: ${traceback ?? detail}`}`;
}
