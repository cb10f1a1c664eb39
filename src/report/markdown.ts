import { buildGroupViews, type GroupView } from "./groups/build.ts";
import { escapeMarkdown, renderCodeBlock, renderInlineCode, renderListItem, renderSection } from "./markdown-syntax.ts";
import * as messages from "./messages.ts";
import type { CheckResult, Finding, Report, Verdict } from "./model.ts";
import {
  buildBaselineFields,
  buildGroupFields,
  buildStatusSections,
  formatBaselineMark,
  getReproduction,
} from "./remedies.ts";
import { formatTruncatedList, isHttpUrl } from "./text.ts";
import {
  buildCheckViews,
  CHECK_STATUSES,
  type CheckView,
  filterByStatus,
  groupByChapter,
  groupSkipsByReason,
  type Status,
} from "./view.ts";

const MAX_GROUP_SECTION_BYTES = 40_000;
const MAX_FINDINGS_PER_CHECK = 10;
const MAX_IDS_PER_REASON = 30;

const ICON_BY_VERDICT: Record<Verdict, string> = { passed: "✅", unverified: "🟡", partial: "⚪", failed: "❌" };

/** GitHub-flavoured Markdown, for a step summary or a pull request. */
export function renderMarkdown(report: Report): string {
  const checks = buildCheckViews(report);
  const groups = buildGroupViews(report);
  const failedChecks = [...new Set(groups.flatMap(({ results }) => results))];
  const fields = [
    ...messages.buildRunFields(report),
    ...messages.buildCaveatFields(report),
    ...buildBaselineFields(report),
  ];
  const blocks = [
    `## ${ICON_BY_VERDICT[report.verdict]} ${escapeMarkdown(messages.formatVerdictLine(report))}`,
    messages.formatSummaryLine(report),
    messages.formatCostLine(report),
    fields.map(renderListItem).join("\n"),
    ...buildStatusSections(report).map(([heading, entries]) =>
      renderSection(heading, entries.map(renderListItem), "\n"),
    ),
    renderSection("Failures, worst first", groups.map(renderGroup), "\n", MAX_GROUP_SECTION_BYTES),
    renderChapterTable(checks),
    renderSection(
      "Findings",
      failedChecks.map((check) => renderFailure(report, check)),
      "\n\n",
    ),
    renderSection("Advisories", checks.flatMap(renderAdvisories), "\n"),
    renderSection("Inconclusive", renderSkips(checks, "inconclusive"), "\n"),
    renderSection(messages.UNVERIFIED_HEADING, messages.listUnverifiedRequirements(checks).map(renderListItem), "\n"),
    renderSection("Not applicable", renderSkips(checks, "not_applicable"), "\n"),
  ];
  return `${blocks.filter((block) => block !== "").join("\n\n")}\n`;
}

function renderChapterTable(checks: CheckView[]): string {
  const rows = [
    ["chapter", ...CHECK_STATUSES.map((status) => messages.STATUS_NAMES[status])],
    ["---", ...CHECK_STATUSES.map(() => "--:")],
    ...groupByChapter(checks).map(([chapter, members]) => [
      escapeMarkdown(chapter),
      ...CHECK_STATUSES.map((status) => filterByStatus(members, status).length || ""),
    ]),
  ];
  return rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function renderGroup(group: GroupView, index: number): string {
  const heading = `${index + 1}. **${formatBaselineMark(group.baseline)}${group.severity}**, class ${group.class}: ${renderInlineCode(group.summary)}`;
  return [
    heading,
    ...buildGroupFields(group)
      .filter(([label]) => label !== "class")
      .map(renderListItem),
  ].join(`\n${" ".repeat(`${index + 1}. `.length)}`);
}

/** Only the first finding has its reproduction, so that many checks fit in a step summary. */
function renderFailure(report: Report, check: CheckResult): string {
  const tag = formatBaselineMark(check.baseline) + (check.outcome === "error" ? "ERROR" : "FAIL");
  const heading = `#### ${tag} ${escapeMarkdown(check.id)}: ${escapeMarkdown(check.title)}`;
  if (check.findings.length === 0) return `${heading}\n\n${renderCodeBlock(check.detail, "text")}`;
  const findings = check.findings.slice(0, MAX_FINDINGS_PER_CHECK).flatMap((finding, index) => {
    const reproduction = index === 0 && getReproduction(report, check.id, finding);
    const fields: messages.Field[] = [
      ["where", formatBaselineMark(finding.baseline) + messages.formatFindingLocation(finding)],
      ...messages.buildMismatchFields(finding),
    ];
    return [
      [...fields.map(renderListItem), `- rule: ${renderRequirement(finding)}`].join("\n"),
      ...(reproduction ? [renderCodeBlock(reproduction, "sh")] : []),
    ];
  });
  const hiddenCount = check.findings.length - MAX_FINDINGS_PER_CHECK;
  return [heading, ...findings, ...(hiddenCount > 0 ? [`And ${hiddenCount} more.`] : [])].join("\n\n");
}

function renderAdvisories(check: CheckView): string[] {
  return check.advisories.map(
    (advisory) =>
      `- ${escapeMarkdown(check.id)}: ${renderInlineCode(messages.formatFindingLine(advisory))} ${renderRequirement(advisory)}`,
  );
}

function renderSkips(checks: CheckView[], kind: Status): string[] {
  return groupSkipsByReason(checks, kind).map(([reason, ids]) =>
    renderListItem([formatTruncatedList(ids, MAX_IDS_PER_REASON), reason]),
  );
}

function renderRequirement(finding: Finding): string {
  return (
    escapeMarkdown(messages.formatRequirement(finding)) +
    (isHttpUrl(finding.link) ? ` [Specification](<${finding.link}>)` : "")
  );
}
