import { isPublicHeader } from "../traffic/visibility.ts";
import type { GroupView } from "./groups/build.ts";
import type { Signature } from "./groups/signature.ts";
import * as messages from "./messages.ts";
import type { ExchangeRecord, Finding, Report } from "./model.ts";
import { buildGroupFields, formatBaselineMark, formatRequestBody, getReproduction, isScript } from "./remedies.ts";
import type { TerminalFormatter } from "./terminal-formatter.ts";
import { escapeControlCharacters, escapeMultilineText, formatCount, formatTruncatedList } from "./text.ts";
import { buildCheckView, getEvidenceExchanges } from "./view.ts";

/** With more groups than this, each has only its essential lines. */
const MAX_DETAILED_GROUP_COUNT = 12;
/** Later groups have only their heading. */
const MAX_DESCRIBED_GROUP_COUNT = 40;
const MAX_LISTED_ITEM_COUNT = 12;
const INDENT_WIDTH = 4;

/** One short block for each group. */
export function renderGroups(formatter: TerminalFormatter, report: Report, groups: GroupView[]): string[] {
  const isDetailed = groups.length <= MAX_DETAILED_GROUP_COUNT;
  const blocks = groups.flatMap((group, index) => [
    ...(isDetailed && index > 0 ? [""] : []),
    formatGroupHeading(formatter, group, index),
    ...(index < MAX_DESCRIBED_GROUP_COUNT
      ? renderGroupDetails(formatter, report, group, isDetailed)
      : [formatter.formatParagraph(formatScope(group), INDENT_WIDTH)]),
  ]);
  const findingCount = groups.reduce((sum, group) => sum + group.signatures.length, 0);
  const hint = `--verbose and the HTML report show ${formatCount(findingCount, "finding")} in full, and how to reproduce each.`;
  return findingCount > 0 ? [...blocks, "", formatter.chalk.dim(hint)] : blocks;
}

/** Each group with all its findings. */
export function renderGroupsInFull(formatter: TerminalFormatter, report: Report, groups: GroupView[]): string[] {
  const printedReproductions = new Set<string>();
  const renderFinding = ({ check, finding }: Signature): string[] => {
    const reproduction = getReproduction(report, check.id, finding);
    const isRepeated = printedReproductions.has(reproduction);
    printedReproductions.add(reproduction);
    const fields: messages.Field[] = [
      ["where", formatBaselineMark(finding.baseline) + messages.formatFindingLocation(finding)],
      ...messages.buildMismatchFields(finding),
      ...buildComparisonFields(report, finding),
      ["rule", messages.formatRequirement(finding)],
      ["", finding.link],
    ];
    return [
      ...formatter.formatFields(fields, INDENT_WIDTH),
      ...(isRepeated ? [] : formatCommand(formatter, reproduction)),
    ];
  };
  const blocks = groups.flatMap((group, index) => {
    printedReproductions.clear();
    const signaturesByCheck = Map.groupBy(group.signatures, ({ check }) => check);
    const checks = group.results.flatMap((check) => [
      formatter.formatCheckLine(buildCheckView(check, [])),
      ...(signaturesByCheck.get(check) ?? []).flatMap(renderFinding),
      ...(check.outcome === "error" ? [formatter.formatParagraph(messages.ERROR_NOTE, INDENT_WIDTH)] : []),
    ]);
    return [
      "",
      formatGroupHeading(formatter, group, index),
      ...formatter.formatFields(buildGroupFields(group), INDENT_WIDTH),
      ...checks,
    ];
  });
  return blocks.slice(1);
}

function formatGroupHeading(formatter: TerminalFormatter, group: GroupView, index: number): string {
  const label = `${`${index + 1}.`.padEnd(INDENT_WIDTH - 1)} ${formatBaselineMark(group.baseline)}${group.severity}: `;
  const summary = formatter.formatParagraph(label + group.summary, INDENT_WIDTH).trimStart();
  return formatter.chalk.red.bold(summary.slice(0, label.length)) + formatter.chalk.bold(summary.slice(label.length));
}

function formatScope({ checks, blocked_checks: blocked, endpoints, class: level, summary }: GroupView): string {
  const formatList = (items: string[]): string => formatTruncatedList(items, MAX_LISTED_ITEM_COUNT);
  return [
    `FAIL ${formatList(checks)}`,
    `class ${level}`,
    ...(blocked.length > 0 ? [`blocks ${formatList(blocked)}`] : []),
    ...(endpoints.length > 1 || !summary.startsWith(endpoints[0] ?? "") ? [`on ${formatList(endpoints)}`] : []),
  ].join(" · ");
}

function renderGroupDetails(
  formatter: TerminalFormatter,
  report: Report,
  group: GroupView,
  isDetailed: boolean,
): string[] {
  const [first] = group.signatures;
  if (!first) {
    const isError = group.results[0]?.outcome === "error";
    const text = isError ? `ERROR ${group.checks.join()} · ${messages.ERROR_NOTE}` : formatScope(group);
    return [formatter.formatParagraph(text, INDENT_WIDTH)];
  }
  const { check, finding } = first;
  const reproduction = getReproduction(report, check.id, finding);
  const isLoneCurl = reproduction.startsWith("curl");
  const isCommandShown = isLoneCurl || (isDetailed && !isScript(reproduction));
  const rules = [...new Map(group.signatures.map((member) => [member.finding.rule, member.finding])).values()];
  // The title names the scenario, such as an earlier request, which the failing exchange does not show.
  const titleSuffix = group.summary === check.title ? "" : ` · ${check.id}: ${check.title}`;
  const fields: messages.Field[] = [
    ["checks", formatScope(group) + titleSuffix],
    ...rules
      .slice(0, isDetailed ? 3 : 1)
      .map((rule): messages.Field => ["rule", `${messages.formatRequirement(rule)} ${rule.link}`]),
    ...(isLoneCurl ? [] : formatRequestFields(first)),
    ...(isDetailed
      ? [
          ["where", messages.formatFindingLocation(finding)] satisfies messages.Field,
          ...messages.buildMismatchFields(finding),
        ]
      : []),
    ...buildComparisonFields(report, finding),
  ];
  return [
    ...formatter.formatFields(fields, INDENT_WIDTH),
    ...(isCommandShown ? formatCommand(formatter, reproduction) : []),
  ];
}

/** Names the other exchange of a comparison, without which its value reads as a constant of the specification. */
function buildComparisonFields(report: Report, finding: Finding): messages.Field[] {
  return getEvidenceExchanges(report, finding.evidence.slice(1)).map((exchange) => [
    "compared",
    `with a value from another request: ${formatRequestLine(exchange)}`,
  ]);
}

function formatRequestLine({ request: { method, url } }: ExchangeRecord): string {
  return `${method} ${url.replace(/^\w+:\/\/[^/]*/, "")}`;
}

function formatRequestFields({ exchange }: Signature): messages.Field[] {
  if (!exchange) return [];
  const { headers, body } = exchange.request;
  const isNotable = (name: string): boolean =>
    name === "if-match" || (!isPublicHeader(name) && name !== "authorization");
  const parts = [
    formatRequestLine(exchange),
    ...(headers.authorization?.includes("SECOND") ? ["(with the second key)"] : []),
    ...Object.keys(headers)
      .filter(isNotable)
      .map((name) => `(${name}: ${headers[name]})`),
    formatRequestBody(body ?? ""),
  ];
  return [["request", parts.join(" ").trimEnd()]];
}

/** Not wrapped, so that it can be pasted as it stands. */
function formatCommand(formatter: TerminalFormatter, command: string): string[] {
  const text = isScript(command) ? escapeMultilineText(command) : escapeControlCharacters(command);
  // GitHub Actions obeys a log line that starts with `::`.
  const lines = text.split("\n").map((line) => line.replace(/^\s*::/, "\\::"));
  return command ? lines.map((line) => " ".repeat(INDENT_WIDTH) + formatter.chalk.cyan(line)) : [];
}
