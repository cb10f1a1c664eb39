import { type Markup, type MarkupContent, markup } from "../markup.ts";
import * as messages from "../messages.ts";
import type { Finding, Report, Verdict } from "../model.ts";
import {
  CHECK_STATUSES,
  type CheckView,
  filterByStatus,
  groupByChapter,
  groupSkipsByReason,
  type Status,
} from "../view.ts";

const VERDICT_DESCRIPTIONS: Record<Verdict, { tone: Status; meaning: string }> = {
  passed: { tone: "pass", meaning: "Every check of the class ran and none failed." },
  unverified: { tone: "warn", meaning: "Nothing failed, but a check of a MUST requirement was inconclusive." },
  partial: { tone: "not_applicable", meaning: "Nothing failed, but the run did not cover the whole class." },
  failed: { tone: "fail", meaning: "At least one check failed or errored." },
};

export function renderVerdictHeader(report: Report, checks: CheckView[]): Markup {
  const { tone, meaning } = VERDICT_DESCRIPTIONS[report.verdict];
  const statusTiles = CHECK_STATUSES.map((status) => {
    const count = filterByStatus(checks, status).length;
    return markup`<li class="${count > 0 ? status : "none"}"><b>${count}</b> ${messages.STATUS_NAMES[status]}</li>`;
  });
  return markup`<header>
<div class="masthead"><p><b>UHP conformance</b> ${messages.getTargetName(report)}</p>
<button type="button" id="theme" class="scripted">Switch theme</button></div>
<div class="card verdict ${tone}">
<h1>${messages.formatVerdict(report)} <span>${messages.formatVerdictScope(report)}</span></h1>
<p>${meaning} ${messages.formatCostLine(report)}</p>
<ul class="tiles">${statusTiles}</ul>
${renderFieldList(messages.buildRunFields(report), "facts")}
</div>
</header>`;
}

export function renderNotVerifiedSection(report: Report, checks: CheckView[]): MarkupContent {
  const caveats = messages.buildCaveatFields(report);
  const parts = [
    caveats.length > 0 && renderFieldList(caveats, "pairs"),
    renderSkips(checks, "inconclusive"),
    renderUnverifiedRequirements(checks),
    renderSkips(checks, "not_applicable"),
  ];
  return parts.some(Boolean) && markup`<section><h2>Not verified</h2><div class="card gaps">${parts}</div></section>`;
}

function renderSkips(checks: CheckView[], kind: Status): MarkupContent {
  const reasons = groupSkipsByReason(checks, kind).map(
    ([reason, ids]) => markup`<li>${reason} <span class="ids">${ids.map(renderCheckLink)}</span></li>`,
  );
  if (reasons.length === 0) return false;
  return markup`<details class="${kind}" ${kind === "inconclusive" && "open"}>
<summary><b>${filterByStatus(checks, kind).length} ${messages.STATUS_NAMES[kind]}</b></summary><ul>${reasons}</ul></details>`;
}

function renderUnverifiedRequirements(checks: CheckView[]): MarkupContent {
  const items = messages
    .listUnverifiedRequirements(checks)
    .map(([id, requirementIds]) => markup`<li>${requirementIds} <span class="ids">${renderCheckLink(id)}</span></li>`);
  if (items.length === 0) return false;
  return markup`<details class="not_applicable">
<summary><b>${messages.UNVERIFIED_HEADING}</b></summary><ul>${items}</ul></details>`;
}

export function renderCheckLink(id: string): Markup {
  return markup`<a href="#${id}">${id}</a> `;
}

/** One square per check. The squares are aria-hidden, because the counts and the check list have the same data. */
export function renderChapterMap(checks: CheckView[]): Markup {
  const chapters = groupByChapter(checks).map(([chapter, members]) => {
    const checkLinks = members.map(
      ({ id, title, status }) =>
        markup`<a class="${status}" href="#${id}" title="${messages.STATUS_TAGS[status]} ${id} ${title}" tabindex="-1"></a>`,
    );
    const counts = messages.formatStatusCounts(members).map(([, count]) => count);
    return markup`<li class="card"><h3><a href="#checks" data-chapter="${chapter}">${chapter}</a></h3>
<div class="squares" aria-hidden="true">${checkLinks}</div><p>${counts.join(" · ")}</p></li>`;
  });
  return markup`<section><h2>Chapters</h2><ul class="map">${chapters}</ul></section>`;
}

/** A requirement's statement marks code with backticks. */
export function renderRequirement(finding: Finding): MarkupContent {
  const parts = messages.formatRequirement(finding).split(/`([^`]+)`/);
  return parts.map((part, index) => (index % 2 === 1 ? markup`<code>${part}</code>` : part));
}

export function renderFieldList(fields: [label: string, value: MarkupContent][], style: string): Markup {
  const rows = fields.map(([label, value]) => markup`<div><dt>${label}</dt><dd>${value}</dd></div>`);
  return markup`<dl class="${style}">${rows}</dl>`;
}
