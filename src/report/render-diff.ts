import type { CheckChange, ReportDiff } from "./diff.ts";
import { escapeMarkdown, renderListItem, renderSection } from "./markdown-syntax.ts";
import * as messages from "./messages.ts";
import type { Report } from "./model.ts";
import { joinBlocks, TerminalFormatter, type TerminalOptions } from "./terminal-formatter.ts";
import { formatCount, formatTruncatedList } from "./text.ts";
import type { CheckView } from "./view.ts";

const MAX_LISTED_ID_COUNT = 20;

/** Worst first. */
const DIFF_SECTIONS = [
  ["regressed", "Regressed"],
  ["changed", "Changed"],
  ["notRetested", "Not retested: the requests that failed were not sent again"],
  ["improved", "Improved: still failing, for fewer causes"],
  ["fixed", "Fixed"],
] as const;

export function renderDiff(older: Report, newer: Report, diff: ReportDiff, options: TerminalOptions): string {
  const formatter = new TerminalFormatter(options);
  const formatChange = (change: CheckChange): string[] => [
    `${formatter.formatCheckLine(change.after)} ${formatter.chalk.dim(formatPreviousStatus(change))}`,
    ...formatter.formatFields(buildChangeFields(change), 6),
  ];
  return joinBlocks([
    formatter.formatFields(buildSummaryFields(older, newer)),
    listUnmatchedChecks(diff).map((line) => formatter.formatParagraph(line, 0)),
    ...DIFF_SECTIONS.toReversed().map(([kind, heading]) =>
      formatter.formatSection(heading, diff[kind].flatMap(formatChange)),
    ),
    [formatChangeCounts(diff)],
  ]);
}

/** For a comment on a pull request. */
export function renderDiffMarkdown(older: Report, newer: Report, diff: ReportDiff): string {
  const renderChange = (change: CheckChange): string => {
    const { status, id, title } = change.after;
    const heading = `- **${messages.STATUS_TAGS[status]} ${escapeMarkdown(id)}** ${escapeMarkdown(title)} ${formatPreviousStatus(change)}`;
    return [heading, ...buildChangeFields(change).map(renderListItem)].join("\n  ");
  };
  const blocks = [
    `## ${diff.regressed.length > 0 ? "❌" : "✅"} UHP conformance: ${formatChangeCounts(diff)}`,
    buildSummaryFields(older, newer).map(renderListItem).join("\n"),
    // A GitHub comment holds 65,536 characters.
    ...DIFF_SECTIONS.map(([kind, heading]) =>
      renderSection(heading, diff[kind].map(renderChange), "\n", kind === "regressed" ? 32_000 : 7_000),
    ),
    ...listUnmatchedChecks(diff).map(escapeMarkdown),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function formatPreviousStatus({ before }: CheckChange): string {
  return `(was ${before ? messages.STATUS_TAGS[before.status] : "not run"})`;
}

function buildChangeFields({ after, gained, lost }: CheckChange): messages.Field[] {
  const hasReason = gained.length + lost.length === 0 && after.outcome !== "pass";
  return [
    ...gained.map((finding): messages.Field => ["gained cause", messages.formatFindingLine(finding)]),
    ...lost.map((finding): messages.Field => ["lost cause", messages.formatFindingLine(finding)]),
    ...(hasReason ? [["reason", after.detail] satisfies messages.Field] : []),
  ];
}

function listUnmatchedChecks({ removed, added }: ReportDiff): string[] {
  const formatIds = (side: string, checks: CheckView[]): string[] => {
    const ids = formatTruncatedList(
      checks.map(({ id }) => id),
      MAX_LISTED_ID_COUNT,
    );
    return checks.length > 0 ? [`${formatCount(checks.length, "check")} only in the ${side} report: ${ids}`] : [];
  };
  return [
    ...formatIds("old", removed),
    ...formatIds(
      "new",
      added.map(({ after }) => after),
    ),
  ];
}

function formatChangeCounts(diff: ReportDiff): string {
  return [
    ...(["regressed", "fixed", "changed", "unchanged"] as const).map((kind) => `${diff[kind].length} ${kind}`),
    ...(diff.improved.length > 0 ? [`${diff.improved.length} improved`] : []),
    ...(diff.notRetested.length > 0 ? [`${diff.notRetested.length} not retested`] : []),
  ].join(" · ");
}

function buildSummaryFields(older: Report, newer: Report): messages.Field[] {
  const formatReport = (report: Report): string =>
    `${messages.getTargetName(report)}: ${messages.formatVerdictLine(report)}`;
  return [
    ["Old", formatReport(older)],
    ["New", formatReport(newer)],
  ];
}
