import { truncateText } from "../common/truncate.ts";
import { buildGroupViews } from "./groups/build.ts";
import { type Markup, type MarkupContent, markup } from "./markup.ts";
import * as messages from "./messages.ts";
import type { Finding, Outcome, Report } from "./model.ts";
import {
  buildBaselineFields,
  buildGroupFields,
  buildStatusSections,
  formatBaselineMark,
  getReproduction,
} from "./remedies.ts";
import { buildCheckViews, type CheckView, groupByChapter } from "./view.ts";

const MAX_GROUP_FIELD_LENGTH = 500;

/** One suite for each chapter. Checks share their requests, so only the whole run has a time. */
export function renderJunit(report: Report): string {
  const checks = buildCheckViews(report);
  const groupLines = buildGroupViews(report).flatMap((group, index) => {
    const line = `Failure group ${index + 1} (${group.severity}): ${group.summary}`;
    const text = [
      line,
      ...buildGroupFields(group).map(([label, value]) => `${label}: ${truncateText(value, MAX_GROUP_FIELD_LENGTH)}`),
    ].join("\n");
    return [...group.checks, ...group.blocked_checks].map((id) => ({ id, text }));
  });
  const notes = new Map(
    [...Map.groupBy(groupLines, ({ id }) => id)].map(([id, lines]) => [id, lines.map(({ text }) => text)]),
  );
  for (const { id, cause } of report.baseline?.stale ?? [])
    notes.getOrInsert(id, []).push(`STALE baseline entry: no longer fails with: ${cause}`);
  const suites = groupByChapter(checks).map(([chapter, members]) => renderTestSuite(report, chapter, members, notes));
  const durationSeconds = (report.duration_ms / 1000).toFixed(3);
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="uhp-conformance" ${renderCountAttributes(checks)} time="${durationSeconds}">${suites}
</testsuites>
`.source;
}

function countByOutcome(checks: CheckView[], outcome: Outcome): number {
  return checks.filter((check) => check.outcome === outcome).length;
}

function renderCountAttributes(checks: CheckView[]): Markup {
  return markup`tests="${checks.length}" failures="${countByOutcome(checks, "fail")}" errors="${countByOutcome(checks, "error")}"`;
}

function renderTestSuite(
  report: Report,
  chapter: string,
  checks: CheckView[],
  notesByCheck: Map<string, string[]>,
): Markup {
  const fields: messages.Field[] = [
    ["Verdict", report.verdict],
    ["Summary", messages.formatVerdictLine(report)],
    ...messages.buildRunFields(report),
    ...messages.buildCaveatFields(report),
    ...buildBaselineFields(report).slice(0, 1),
    ...buildStatusSections(report).flatMap(([heading, entries]) =>
      entries.map(([label, value]): messages.Field => [`${heading}: ${label}`, value]),
    ),
  ];
  const properties = fields.map(
    ([name, value]) => markup`
      <property name="${name.toLowerCase()}" value="${value}"/>`,
  );
  return markup`
  <testsuite name="${chapter}" ${renderCountAttributes(checks)} skipped="${countByOutcome(checks, "skip")}" time="0">
    <properties>${properties}
    </properties>${checks.map((check) => renderTestCase(report, check, notesByCheck.get(check.id) ?? []))}
  </testsuite>`;
}

function renderTestCase(report: Report, check: CheckView, reportNotes: string[]): Markup {
  const notes = [
    ...reportNotes,
    ...(check.advisories.length > 0 ? [`WARN ${formatFindings(report, check.id, check.advisories)}`] : []),
    ...messages.listUnverifiedRequirements([check]).map(([, ids]) => `Unverified requirements: ${ids}`),
  ];
  const output = notes.length > 0 && markup`<system-out>${notes.join("\n\n")}</system-out>`;
  const children = [renderOutcomeElement(report, check), output];
  return markup`
    <testcase name="${check.id} ${check.title}" classname="uhp.${check.chapter}" time="0">${children}</testcase>`;
}

function renderOutcomeElement(report: Report, check: CheckView): MarkupContent {
  const { detail, status } = check;
  switch (check.outcome) {
    case "fail":
      return markup`<failure message="${formatBaselineMark(check.baseline)}${detail}" type="fail">${formatFindings(report, check.id, check.findings) || detail}</failure>`;
    case "error":
      return markup`<error message="${formatBaselineMark(check.baseline)}${detail}" type="error">${check.traceback ?? detail}</error>`;
    case "skip":
      return markup`<skipped message="${messages.STATUS_NAMES[status]}: ${detail}"/>`;
    case "pass":
      return false;
  }
}

function formatFindings(report: Report, checkId: string, findings: Finding[]): string {
  const paragraphs = findings.map((finding) => [
    formatBaselineMark(finding.baseline) + messages.formatFindingLocation(finding),
    ...messages.buildMismatchFields(finding).map(([label, value]) => `${label}: ${value}`),
    `rule: ${messages.formatRequirement(finding)}`,
    finding.link,
    getReproduction(report, checkId, finding),
  ]);
  return paragraphs.map((lines) => lines.join("\n").trimEnd()).join("\n\n");
}
