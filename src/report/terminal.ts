import { buildGroupViews } from "./groups/build.ts";
import * as messages from "./messages.ts";
import type { Report, Verdict } from "./model.ts";
import type { PlanSummary } from "./plan-summary.ts";
import { buildStatusSections } from "./remedies.ts";
import { renderGroups, renderGroupsInFull } from "./terminal-failures.ts";
import { joinBlocks, TerminalFormatter, type TerminalOptions } from "./terminal-formatter.ts";
import { escapeControlCharacters, formatTruncatedList } from "./text.ts";
import { buildCheckViews, type CheckView, filterByStatus, groupByChapter, groupSkipsByReason } from "./view.ts";

// Limits that keep a run of hundreds of checks readable. The report files hold everything.
const MAX_LISTED_CHECK_COUNT = 20;
const MAX_DETAILED_CHECK_COUNT = 40;
const MAX_GROUP_COUNT_WITH_MINOR_SECTIONS = 12;
const MAX_FINDINGS_PER_CHECK = 5;
const MAX_IDS_PER_REASON = 12;
const INDENT_WIDTH = 6;

const VERDICT_COLORS = {
  passed: "green",
  unverified: "yellow",
  partial: "reset",
  failed: "red",
} as const satisfies Record<Verdict, string>;

/** The text report. The most important sections come last, so they remain visible in a terminal. */
export function renderTerminal(report: Report, options: TerminalOptions): string {
  const formatter = new TerminalFormatter(options);
  const checks = buildCheckViews(report);
  const groups = buildGroupViews(report);
  const isLarge = checks.length > MAX_LISTED_CHECK_COUNT;
  const blockedIds = new Set(groups.flatMap((group) => group.blocked_checks));
  const unblockedChecks = checks.filter(({ id }) => options.verbose || !blockedIds.has(id));
  const inconclusiveSection = formatter.formatSection(
    "Inconclusive",
    renderInconclusiveChecks(formatter, unblockedChecks),
  );
  const minorSections = [
    isLarge ? renderChapterTable(formatter, checks) : checks.map((check) => formatter.formatCheckLine(check)),
    formatter.formatSection("Not applicable", renderNotApplicableChecks(formatter, checks)),
    formatter.formatSection(
      messages.UNVERIFIED_HEADING,
      formatter.formatFields(messages.listUnverifiedRequirements(checks)),
    ),
    inconclusiveSection,
    formatter.formatSection("Advisories", renderAdvisories(formatter, checks, options.verbose)),
  ];
  const isBrief = !options.verbose && groups.length > MAX_GROUP_COUNT_WITH_MINOR_SECTIONS;
  return joinBlocks([
    formatter.formatFields(messages.buildRunFields(report)),
    ...(isBrief ? [inconclusiveSection, formatter.formatFields(summarizeMinorSections(checks))] : minorSections),
    formatter.formatSection(
      "Failures, worst first",
      (options.verbose ? renderGroupsInFull : renderGroups)(formatter, report, groups),
    ),
    ...buildStatusSections(report).map(([heading, fields]) =>
      formatter.formatSection(heading, formatter.formatFields(fields)),
    ),
    formatter.formatFields(messages.buildCaveatFields(report)),
    renderConclusion(formatter, report),
  ]);
}

function summarizeMinorSections(checks: CheckView[]): messages.Field[] {
  const sections: [label: string, ids: string[]][] = [
    ["Not applicable", filterByStatus(checks, "not_applicable").map(({ id }) => id)],
    ["Partly verified", messages.listUnverifiedRequirements(checks).map(([id]) => id)],
    ["Advisories", checks.filter(({ advisories }) => advisories.length > 0).map(({ id }) => id)],
  ];
  return sections
    .filter(([, ids]) => ids.length > 0)
    .map(([label, ids]) => [label, `${formatTruncatedList(ids, MAX_IDS_PER_REASON)} (see --verbose)`]);
}

/** What `--dry-run` prints. */
export function renderPlan(plan: PlanSummary, options: TerminalOptions): string {
  const formatter = new TerminalFormatter(options);
  const formatPlanLine = ({ id, title }: PlanSummary["checks"][number]): string =>
    formatter.formatParagraph(title, 2, `${id.padEnd(6)} `);
  const groups = Map.groupBy(plan.checks, (check) => check.skip);
  const skippedLines = [...groups].flatMap(([reason, checks]) => {
    const ids = checks.map((check) => check.id);
    return reason === null
      ? []
      : [formatter.formatParagraph(`${formatTruncatedList(ids, MAX_IDS_PER_REASON)}: ${reason}`, 2)];
  });
  return joinBlocks([
    formatter.formatSection("Would run", (groups.get(null) ?? []).map(formatPlanLine)),
    formatter.formatSection("Would skip", skippedLines),
    formatter.formatFields(messages.buildPlanFields(plan)),
    ["Dry run: no task was sent."],
  ]);
}

function renderChapterTable(formatter: TerminalFormatter, checks: CheckView[]): string[] {
  const chapters = groupByChapter(checks);
  const chapterWidth = Math.max(...chapters.map(([chapter]) => escapeControlCharacters(chapter).length));
  return chapters.map(([chapter, members]) => {
    const counts = messages
      .formatStatusCounts(members)
      .map(([status, count]) => formatter.colorizeByStatus(status, count));
    return `  ${escapeControlCharacters(chapter).padEnd(chapterWidth)}  ${counts.join(" · ")}`;
  });
}

function renderNotApplicableChecks(formatter: TerminalFormatter, checks: CheckView[]): string[] {
  const groups = groupSkipsByReason(checks, "not_applicable");
  return groups.map(([reason, ids]) => formatter.formatParagraph(reason, 0, `${String(ids.length).padStart(4)}  `));
}

function renderInconclusiveChecks(formatter: TerminalFormatter, checks: CheckView[]): string[] {
  return groupSkipsByReason(checks, "inconclusive").flatMap(([reason, ids]) => [
    `${formatter.colorizeByStatus("inconclusive", messages.STATUS_TAGS.inconclusive)}  ${escapeControlCharacters(formatTruncatedList(ids, MAX_IDS_PER_REASON))}`,
    formatter.formatParagraph(reason, INDENT_WIDTH),
  ]);
}

function renderAdvisories(formatter: TerminalFormatter, checks: CheckView[], verbose = false): string[] {
  const checksWithAdvisories = checks.filter((check) => check.advisories.length > 0);
  const blocks = checksWithAdvisories.flatMap((check, index) => {
    const shownCount = verbose
      ? check.advisories.length
      : index < MAX_DETAILED_CHECK_COUNT
        ? MAX_FINDINGS_PER_CHECK
        : 0;
    const hiddenCount = check.advisories.length - shownCount;
    const details = check.advisories
      .slice(0, shownCount)
      .flatMap((advisory) => [
        formatter.formatParagraph(messages.formatFindingLine(advisory), INDENT_WIDTH),
        ...[messages.formatRequirement(advisory), advisory.link].map((text) =>
          formatter.chalk.dim(formatter.formatParagraph(text, INDENT_WIDTH)),
        ),
      ]);
    const overflowLines =
      hiddenCount > 0 ? [formatter.formatParagraph(`--verbose shows ${hiddenCount} more`, INDENT_WIDTH)] : [];
    return ["", formatter.formatCheckLine({ ...check, status: "warn" }), ...details, ...overflowLines];
  });
  return blocks.slice(1);
}

function renderConclusion(formatter: TerminalFormatter, report: Report): string[] {
  const verdict = formatter.chalk[VERDICT_COLORS[report.verdict]].bold(
    escapeControlCharacters(messages.formatVerdict(report)),
  );
  return [
    formatter.chalk.dim(messages.formatCostLine(report)),
    messages.formatSummaryLine(report),
    `${verdict} · ${escapeControlCharacters(messages.formatVerdictScope(report))}`,
  ].filter((line) => line !== "");
}
