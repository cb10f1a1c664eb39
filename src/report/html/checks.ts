import { CONFORMANCE_CLASSES } from "../../protocol/capabilities.ts";
import { findEndpoint } from "../../protocol/endpoints.ts";
import { buildSpecUrl } from "../../protocol/requirements.ts";
import type { GroupView } from "../groups/build.ts";
import { type Markup, type MarkupContent, markup } from "../markup.ts";
import * as messages from "../messages.ts";
import type { Finding, Report } from "../model.ts";
import { getReproduction, isScript } from "../remedies.ts";
import { isHttpUrl } from "../text.ts";
import {
  CHECK_STATUSES,
  type CheckView,
  filterByStatus,
  getEvidenceExchanges,
  groupByChapter,
  type Status,
} from "../view.ts";
import { renderCurlCommand, renderExchangeReference } from "./exchanges.ts";
import { renderBaselineMark } from "./groups.ts";
import { renderFieldList, renderRequirement } from "./overview.ts";

const EXPANDED_FAILURE_COUNT = 3;

/** The filter form and every check, most severe status first. */
export function renderCheckList(report: Report, checks: CheckView[], groups: GroupView[]): Markup {
  const groupLinks = buildGroupLinks(groups);
  const expandedChecks = filterByStatus(checks, "fail").slice(0, EXPANDED_FAILURE_COUNT);
  const checksSortedByStatus = CHECK_STATUSES.flatMap((status) => filterByStatus(checks, status));
  return markup`<section id="checks"><h2>Checks</h2>
${renderFilters(report, checks)}
<div class="card rows">${checksSortedByStatus.map((check) => renderCheckRow(report, check, expandedChecks.includes(check), groupLinks.get(check.id)))}</div>
</section>`;
}

/** By check id, the links to the groups that hold its failures or that block it. */
function buildGroupLinks(groups: GroupView[]): Map<string, Markup[]> {
  const links = new Map<string, Markup[]>();
  for (const [index, { checks, blocked_checks, summary }] of groups.entries()) {
    const link = markup`<a href="#group-${index + 1}">${summary}</a>`;
    for (const id of checks) links.getOrInsert(id, []).push(markup`<div class="meta">Failure group: ${link}</div>`);
    for (const id of blocked_checks)
      links
        .getOrInsert(id, [])
        .push(markup`<div class="blocker">Blocked by <a href="#${checks[0]}">${checks[0]}: ${summary}</a></div>`);
  }
  return links;
}

/** A report of release 0.1.0 records only the requests that its checks cite. */
function getChecksByRoute(report: Report): Record<string, string[]> {
  if (report.checks_by_route) return report.checks_by_route;
  const routeById = new Map(
    report.exchanges.map(({ id, request }) => [
      id,
      findEndpoint(request.method, request.url.replace(/^.*?(?=\/v1\/)/, ""))?.route,
    ]),
  );
  const checksByRoute: Record<string, string[]> = {};
  for (const { id, evidence } of report.checks) {
    for (const route of new Set(evidence.flatMap((exchangeId) => routeById.get(exchangeId) ?? []))) {
      checksByRoute[route] ??= [];
      checksByRoute[route].push(id);
    }
  }
  return checksByRoute;
}

function renderFilters(report: Report, checks: CheckView[]): Markup {
  const statusFilters = messages
    .formatStatusCounts(checks)
    .map(([status, count]) => markup`<label><input type="radio" name="status" value="${status}">${count}</label>`);
  const chapterOptions = groupByChapter(checks).map(
    ([chapter]) => markup`<option value="${chapter}">${chapter}</option>`,
  );
  return markup`<form id="filters" class="scripted" role="search" data-routes="${JSON.stringify(getChecksByRoute(report))}">
<input type="search" name="query" aria-label="Search the checks" placeholder="Search text, or GET /v1/models ( / )">
<select name="chapter" aria-label="Chapter"><option value="">All chapters</option>${chapterOptions}</select>
<select name="class" aria-label="Class"><option value="">All classes</option>${CONFORMANCE_CLASSES.map((name) => markup`<option value="${name}">${name}</option>`)}</select>
<button type="button" id="clear-filters">Clear filters</button>
<div class="chips" role="radiogroup" aria-label="Outcome">
<label><input type="radio" name="status" value="" checked>All</label>${statusFilters}
<output name="shown"></output></div>
</form>`;
}

function renderCheckRow(report: Report, check: CheckView, open: boolean, groupLinks: MarkupContent): Markup {
  const { id, status, chapter, findings, advisories } = check;
  const isStale = !check.baseline && report.baseline?.stale.some((entry) => entry.id === id);
  return markup`
<details class="check ${status}" id="${id}" data-status="${status}" data-chapter="${chapter}" data-class="${check.class}" ${open && "open"}>
<summary><span class="tag">${messages.STATUS_TAGS[status]}</span> <code>${id}</code> <span class="title">${check.title}</span>${renderBaselineMark(isStale ? "stale" : check.baseline)} <span class="chapter">${chapter}</span></summary>
<div class="body">${[
    groupLinks,
    findings.length === 0 && renderOutcomeNote(report, check),
    findings.map((finding) => renderFindingCard(report, id, finding, "fail")),
    advisories.map((advisory) => renderFindingCard(report, id, advisory, "warn")),
    renderSkippedAssertions(check),
    renderCheckFooter(check),
  ]}</div>
</details>`;
}

function renderOutcomeNote(report: Report, { detail, outcome, traceback, evidence }: CheckView): MarkupContent {
  return [
    detail !== "" && markup`<p>${detail}</p>`,
    outcome === "error" && markup`<p>${messages.ERROR_NOTE}</p><pre>${traceback}</pre>`,
    getEvidenceExchanges(report, evidence).map((exchange) => renderExchangeReference(exchange)),
  ];
}

function renderSkippedAssertions({ skipped_assertions: skippedAssertions = [] }: CheckView): MarkupContent {
  return skippedAssertions.map(
    ({ requirements, reason }) =>
      markup`<p>Skipped an assertion of <code>${requirements.join(", ")}</code>: ${reason}</p>`,
  );
}

function renderFindingCard(report: Report, checkId: string, finding: Finding, tone: Status): Markup {
  const reproduction = getReproduction(report, checkId, finding);
  const [failing, ...compared] = getEvidenceExchanges(report, finding.evidence);
  return markup`<div class="finding ${tone}">
<p class="rule">${renderBaselineMark(finding.baseline)} ${tone === "warn" && markup`<b>Advisory.</b> `}${renderRequirement(finding)} ${renderLink(finding.link, "Read the rule")}</p>
${renderFieldList([["where", messages.formatFindingLocation(finding)], ...messages.buildMismatchFields(finding)], "pairs mismatch")}
${renderReproduction(reproduction)}${failing && renderExchangeReference(failing, finding.where)}${compared.map((exchange) => renderExchangeReference(exchange))}</div>`;
}

function renderReproduction(reproduction: string): MarkupContent {
  if (!isScript(reproduction)) return reproduction !== "" && renderCurlCommand(reproduction);
  return markup`<details class="script"><summary>A bash script that reproduces it</summary>${renderCurlCommand(reproduction)}</details>`;
}

function renderCheckFooter({ id, official, requirements, spec, class: level }: CheckView): Markup {
  const notes = [`Class ${level}`, ...(official ? ["official id"] : []), ...requirements].join(" · ");
  return markup`<p class="meta"><span>${notes}</span> ${renderLink(buildSpecUrl(spec), "Specification")} <a href="#${id}">Link to ${id}</a></p>`;
}

function renderLink(address: string, label: string): MarkupContent {
  return isHttpUrl(address) && markup`<a href="${address}" rel="noreferrer">${label}</a>`;
}
