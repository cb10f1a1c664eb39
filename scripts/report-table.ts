/** Writes the tables of results and of causes in reports/README.md from the reports beside it. */
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { buildGroupViews } from "../src/report/groups/build.ts";
import { SEVERITIES } from "../src/report/groups/severity.ts";
import type { CheckResult, Report } from "../src/report/model.ts";
import { readReport } from "../src/report/read.ts";
import { formatDuration } from "../src/report/text.ts";
import { type Row, renderTable } from "./markdown-table.ts";

const PAGE = "reports/README.md";
const GENERATED = /(?<=<!-- Written by `npm run docs`\. -->\n).*?(?=<!-- End -->)/gs;

const SCOPES: Record<string, (check: CheckResult) => boolean> = {
  "class Full": () => true,
  "class Core": (check) => check.class === "core",
  "official ids": (check) => check.official,
  "official Core ids": (check) => check.official && check.class === "core",
};
const COLUMNS = ["pass", "fail", "inconclusive", "not_applicable", "error"];

function countOutcomes(checks: CheckResult[]): Row {
  return COLUMNS.map((column) => checks.filter((check) => (check.skip_kind ?? check.outcome) === column).length);
}

async function renderReportSection(file: string): Promise<string> {
  const report = await readReport(`reports/${file}`);
  const rows = Object.entries(SCOPES).map(([scope, isInScope]) => [
    scope,
    ...countOutcomes(report.checks.filter(isInScope)),
  ]);
  return `### [${report.target_label}](${file})

Verdict \`${report.verdict}\` under UHP ${report.tested_version}, by suite ${report.suite_version}: \
${report.agent_tasks} agent tasks and ${report.requests} requests in ${formatDuration(report.duration_ms)}.

${renderTable(["checks", ...COLUMNS.map((column) => column.replace("_", " "))], rows)}
`;
}

/** The groups of all reports. Equal groups of several reports share a row. */
function renderCauseTable(reports: Report[]): string {
  const groups = reports
    .flatMap(buildGroupViews)
    .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  const rows = Map.groupBy(groups, ({ signatures, checks }) => signatures[0]?.finding.cause ?? checks.join())
    .values()
    .flatMap((equalGroups) => {
      const [first] = equalGroups;
      if (!first) return [];
      const findings = first.signatures.map(({ finding }) => finding);
      const [, chapter, anchor] = /([\w-]+)\.md#(.*)/.exec(findings[0]?.link ?? "") ?? [];
      const section = `[${chapter}#${anchor}](${findings[0]?.link})${findings.every(({ amendment }) => amendment) ? ", amendment" : ""}`;
      const checkIds = [...new Set(equalGroups.flatMap(({ checks }) => checks))].join(", ");
      return [[first.severity, first.summary.replace(/[_*[\]]/g, "\\$&"), checkIds, section]];
    });
  return `${renderTable(["severity", "cause", "checks", "section"], rows.toArray())}\n`;
}

const files = readdirSync("reports")
  .filter((file) => file.endsWith(".json"))
  .sort();
const reports = await Promise.all(files.map((file) => readReport(`reports/${file}`)));
const blocks = [(await Promise.all(files.map(renderReportSection))).join("\n"), renderCauseTable(reports)];
writeFileSync(
  PAGE,
  readFileSync(PAGE, "utf8").replace(GENERATED, () => `\n${blocks.shift()}\n`),
);
