/** Text that leads from a failure to its fix, shared by all formats. Each renderer must escape it. */

import { quoteForShell } from "../common/shell.ts";
import { truncateText } from "../common/truncate.ts";
import { type Field, omitEmptyFields } from "./messages.ts";
import type { BaselineMark, FailureGroup, Finding, Report } from "./model.ts";
import { formatCount, formatTruncatedList } from "./text.ts";
import { getEvidenceExchanges } from "./view.ts";

const MAX_BODY_LENGTH = 400;
const MAX_LISTED_OBJECT_COUNT = 20;

/** The finding's script; else the run that shows it; or, for an advisory or an old report, the request alone. */
export function getReproduction(report: Report, checkId: string, finding: Finding): string {
  // No run repeats audited traffic, and its requests are withheld.
  if (report.ignored_entries !== undefined) return "";
  if (finding.reproduction === undefined) return getEvidenceExchanges(report, finding.evidence)[0]?.curl ?? "";
  // A probe's id starts with the id of a check that runs it.
  const senderId = getEvidenceExchanges(report, finding.evidence)[0]?.probe?.split(".")[0];
  const checkIds = [...new Set([checkId, ...(finding.traffic && senderId ? [senderId] : [])])].join(",");
  const selectionArguments = [
    "--class",
    report.requested_class,
    "--protocol-version",
    report.tested_version,
    ...(report.thorough ? ["--thorough", "--seed", `${report.seed}`] : []),
    "--only",
    checkIds,
  ];
  return finding.reproduction ?? formatCommand(["--url", report.target, ...selectionArguments, "--keep"]);
}

export function isScript(reproduction: string): boolean {
  return reproduction.startsWith("#!");
}

function formatCommand(commandArguments: string[]): string {
  const quotedArguments = commandArguments.map((word) => (/^[\w.,:/-]+$/.test(word) ? word : quoteForShell(word)));
  return `uhp-conformance ${quotedArguments.join(" ")}`;
}

export function formatRequestBody(body: string): string {
  return truncateText(body, MAX_BODY_LENGTH);
}

export function formatBaselineMark(mark: BaselineMark | undefined): string {
  return mark ? `${mark.toUpperCase()} ` : "";
}

export function buildGroupFields(group: FailureGroup): Field[] {
  return omitEmptyFields([
    ["class", group.class],
    ["endpoints", group.endpoints.join(", ")],
    ["checks", group.checks.join(", ")],
    ["blocks", group.blocked_checks.join(", ")],
  ]);
}

/** The headings and fields of the missing features and the kept objects, where there are any. */
export function buildStatusSections(report: Report): [heading: string, fields: Field[]][] {
  const sections: [string, Field[]][] = [
    [`Missing for class ${report.requested_class}`, buildMissingFields(report)],
    ["Kept on the server", buildKeptFields(report)],
  ];
  return sections.filter(([, fields]) => fields.length > 0);
}

export function buildBaselineFields({ baseline }: Report): Field[] {
  if (!baseline) return [];
  return [
    [
      "Baseline",
      `${formatCount(baseline.known, "known failure")} · ${baseline.new} new · ${baseline.stale.length} stale`,
    ],
    ...baseline.stale.map(({ id, cause }): Field => ["STALE", `${id} no longer fails with: ${cause}`]),
  ];
}

function buildMissingFields({ missing }: Report): Field[] {
  if (!missing) return [];
  return [
    ["Claimed class", missing.claimed_class],
    ["Capabilities", missing.capabilities.join(", ") || "none"],
    ["Routes", missing.routes.join(", ") || "none"],
  ];
}

function buildKeptFields({ kept, target }: Report): Field[] {
  if (!kept) return [];
  if (kept.length === 0) return [["Objects", "none"]];
  return [
    ["Objects", formatTruncatedList(kept, MAX_LISTED_OBJECT_COUNT)],
    ["Remove with", formatCommand(["cleanup", "--url", target])],
  ];
}
