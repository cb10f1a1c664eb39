import type { ClientFinding, Finding, Report } from "./model.ts";
import type { PlanSummary } from "./plan-summary.ts";
import { formatCount, formatDuration, formatTruncatedList } from "./text.ts";
import { isBlockingSkip } from "./verdict.ts";
import { buildCheckViews, CHECK_STATUSES, type CheckView, filterByStatus, type Status } from "./view.ts";

// Messages shared by all report formats. They contain unescaped server text, which each renderer must escape.

const MAX_LISTED_ID_COUNT = 12;

export type Field = [label: string, value: string];

export const STATUS_TAGS: Record<Status, string> = {
  fail: "FAIL",
  error: "ERROR",
  warn: "WARN",
  inconclusive: "SKIP",
  pass: "PASS",
  not_applicable: "N/A",
};

export const STATUS_NAMES: Record<Status, string> = {
  fail: "failed",
  error: "errored",
  warn: "warned",
  inconclusive: "inconclusive",
  pass: "passed",
  not_applicable: "not applicable",
};

export const UNVERIFIED_HEADING = "Unverified requirements of passing checks";

export const ERROR_NOTE = "The check threw an exception. This is a bug in the suite, not in the server.";

/** The official profile has the official suite's wording, in which either skip kind adds "WITH SKIPS". */
export function formatVerdict(report: Report): string {
  const { verdict, requested_class: level, tested_version: version } = report;
  if (verdict === "failed") return `NOT CONFORMANT at class '${level}'`;
  if (verdict === "partial") return `PARTIAL RUN — class '${level}' not verified`;
  const isOfficial = report.profile === "official";
  if (verdict === "unverified" && !isOfficial) return `UNVERIFIED — UHP ${version} (${level})`;
  const withSkips = isOfficial && report.summary.skip > 0;
  return `CONFORMANT${withSkips ? " WITH SKIPS" : ""} — UHP ${version} (${level})`;
}

export const OFFICIAL_ONLY_NOTE = "official checks only";

/** The inconclusive and not-run counts, which are always printed with the verdict. */
export function formatVerdictScope(report: Report): string {
  const inconclusiveChecks = filterByStatus(buildCheckViews(report), "inconclusive");
  const missingInputs = inconclusiveChecks.flatMap((check) => check.missing_inputs ?? []);
  const inputCounts = [...Map.groupBy(missingInputs, String)].map(
    ([input, { length }]) => `${length} for lack of ${input}`,
  );
  const notRunCount = getNotRunIds(report).length;
  return [
    `${inconclusiveChecks.length} inconclusive${inputCounts.length > 0 ? ` (${inputCounts.join(", ")})` : ""}`,
    ...(notRunCount > 0 ? [`${notRunCount} not run`] : []),
    ...(report.profile === "official" ? [OFFICIAL_ONLY_NOTE] : []),
    ...(report.thorough ? [`thorough, seed ${report.seed}`] : []),
  ].join(" · ");
}

export function formatVerdictLine(report: Report): string {
  return `${formatVerdict(report)} · ${formatVerdictScope(report)}`;
}

/** Reports without `not_run` list only the official checks. */
export function getNotRunIds(report: Report): string[] {
  return report.not_run ?? report.coverage.not_run;
}

/** For each passing check that has any, its id and its unverified requirements. */
export function listUnverifiedRequirements(checks: CheckView[]): Field[] {
  return omitEmptyFields(
    filterByStatus(checks, "pass", "warn").map((check) => [check.id, check.unverified_requirements?.join(", ") ?? ""]),
  );
}

export function formatSummaryLine({ summary }: Report): string {
  return `${summary.pass}/${summary.total} passed · ${summary.fail} failed · ${summary.skip} skipped · ${summary.error} errored`;
}

/** `3 failed`, `12 passed` and so on, for the statuses that occur. */
export function formatStatusCounts(checks: CheckView[]): [status: Status, count: string][] {
  return CHECK_STATUSES.flatMap((status) => {
    const count = filterByStatus(checks, status).length;
    return count > 0 ? [[status, `${count} ${STATUS_NAMES[status]}`]] : [];
  });
}

/** Empty for the official suite's reports, which record no cost. */
export function formatCostLine({ agent_tasks, tokens, requests, duration_ms }: Report): string {
  if (requests === 0) return "";
  const tokenUsage = tokens
    ? [`${formatCount(tokens.input, "token")} in, ${tokens.output.toLocaleString("en-US")} out`]
    : [];
  const parts = [formatCount(agent_tasks, "agent task"), ...tokenUsage, formatCount(requests, "request")];
  return [...parts, formatDuration(duration_ms)].join(" · ");
}

export function getTargetName(report: Report): string {
  return report.target_label || report.target;
}

/** What was tested, against which version, and by what. */
export function buildRunFields(report: Report): Field[] {
  const { name, version } = report.implementation;
  return omitEmptyFields([
    ["Target", report.target],
    ["Label", report.target_label],
    ["Server", [name, version].filter((part) => typeof part === "string").join(" ")],
    ["Protocol", `UHP ${report.tested_version}, class ${report.requested_class}`],
    ["Suite", `${report.suite_version}, profile ${report.profile}`],
    ["Date", report.generated_at],
  ]);
}

export function buildPlanFields({ target, version, class: level, harness, checks, ...plan }: PlanSummary): Field[] {
  const runnableCount = checks.filter((check) => check.skip === null).length;
  const longestChainText = plan.agentTasks > 0 ? `, at most ${plan.longestChain} in a row` : "";
  return omitEmptyFields([
    ["Target", target],
    ["Protocol", `UHP ${version}, class ${level}`],
    ["Harness", harness ? `${harness.id}, base ${harness.base}, model ${harness.model}` : ""],
    [
      "Checks",
      `${runnableCount} to run, ${checks.length - runnableCount} skipped${plan.thorough ? `, thorough, seed ${plan.seed}` : ""}`,
    ],
    ["Cost", `${formatCount(plan.agentTasks, "agent task")}${longestChainText}`],
    ["Worst case", `${formatCount(plan.worstCaseAgentTasks, "agent task")}, if the server runs what it should reject`],
  ]);
}

/** What limits the verdict or needs the user's attention, apart from the checks. */
export function buildCaveatFields(report: Report): Field[] {
  const formatIds = (ids: string[]): string =>
    ids.length > 0 ? `${formatCount(ids.length, "check")}: ${formatTruncatedList(ids, MAX_LISTED_ID_COUNT)}` : "";
  const blockingIds = report.verdict === "unverified" ? report.checks.filter(isBlockingSkip).map(({ id }) => id) : [];
  return [
    ...(report.client_findings ?? []).map((finding): Field => ["Client mistake", formatClientFinding(finding)]),
    ...report.problems.map(({ message }): Field => ["Problem", message]),
    ...summarizeLeftBehind(report.left_behind).map((object): Field => ["Left behind", object]),
    ...report.partial_reasons.map((reason): Field => ["Partial run", reason]),
    ...omitEmptyFields([
      ["Not run", formatIds(getNotRunIds(report))],
      ["Unverified", formatIds(blockingIds)],
    ]),
    ...report.unknown_versions.map((version): Field => ["Not tested", `UHP ${version}, unknown to this suite`]),
  ];
}

export function formatClientFinding({ where, message, repeats }: ClientFinding): string {
  return `${where}: ${message}${repeats > 0 ? ` (${repeats + 1} times)` : ""}`;
}

export function formatFindingLocation({ where, repeats, occurs_in }: Finding): string {
  const notes = [repeats && `and ${formatCount(repeats, "more time")}`, occurs_in].filter(Boolean);
  return notes.length > 0 ? `${where} (${notes.join("; ")})` : where;
}

export function buildMismatchFields({ expected, got, said }: Finding): Field[] {
  return [["expected", expected], ["got", got], ...omitEmptyFields([["server said", said ?? ""]])];
}

export function formatRequirement({ rule, requirements, amendment }: Finding): string {
  const amendmentNote = amendment ? " This rule was added to its version after publication." : "";
  return `${rule} (${requirements.join(", ")})${amendmentNote}`;
}

export function formatFindingLine(finding: Finding): string {
  return `${formatFindingLocation(finding)}: expected ${finding.expected}, got ${finding.got}`;
}

export function omitEmptyFields(fields: Field[]): Field[] {
  return fields.filter(([, value]) => value !== "");
}

const MAX_LISTED_OBJECT_COUNT = 3;

/** One line for the objects that share a kind and a reason. An entry is `KIND ID`, then `, REASON` if it has one. */
function summarizeLeftBehind(entries: string[]): string[] {
  const parsedEntries = entries.map((entry) => {
    const [, kind, id, reason = ""] = /^(running task|\w+) ([^\s,]+)(, which .*)?$/.exec(entry) ?? [];
    return { entry, kind, id, reason };
  });
  const groups = Map.groupBy(parsedEntries, ({ entry, kind, reason }) => (kind ? kind + reason : entry));
  return [...groups.values()].flatMap((group) => {
    const [first] = group;
    if (!first?.kind || group.length <= MAX_LISTED_OBJECT_COUNT) return group.map(({ entry }) => entry);
    return `${first.kind} ${first.id} and ${group.length - 1} more${first.reason}`;
  });
}
