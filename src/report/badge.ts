import { makeBadge } from "badge-maker";
import { getNotRunIds, OFFICIAL_ONLY_NOTE } from "./messages.ts";
import type { Report, Verdict } from "./model.ts";
import { escapeControlCharacters } from "./text.ts";
import { buildCheckViews, filterByStatus } from "./view.ts";

const COLOR_BY_VERDICT: Record<Verdict, string> = {
  passed: "brightgreen",
  unverified: "yellow",
  partial: "lightgrey",
  failed: "red",
};

export function renderBadge(report: Report): string {
  return `${makeBadge(buildBadgeFields(report))}\n`;
}

/** The document that shields.io reads for an endpoint badge. */
export function renderBadgeEndpoint(report: Report): string {
  return `${JSON.stringify({ schemaVersion: 1, ...buildBadgeFields(report) }, null, 2)}\n`;
}

function buildBadgeFields(report: Report): { label: string; message: string; color: string } {
  const inconclusiveCount = filterByStatus(buildCheckViews(report), "inconclusive").length;
  const notRunCount = getNotRunIds(report).length;
  const message = [
    `${report.requested_class} ${report.verdict}`,
    ...(report.thorough ? ["thorough"] : []),
    ...(inconclusiveCount > 0 ? [`${inconclusiveCount} inconclusive`] : []),
    ...(report.profile === "official" ? [OFFICIAL_ONLY_NOTE] : notRunCount > 0 ? [`${notRunCount} not run`] : []),
  ].join(", ");
  return {
    label: escapeControlCharacters(`UHP ${report.tested_version}`),
    message,
    color: COLOR_BY_VERDICT[report.verdict],
  };
}
