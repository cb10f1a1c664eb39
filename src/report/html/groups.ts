import type { GroupView } from "../groups/build.ts";
import { type Markup, type MarkupContent, markup } from "../markup.ts";
import type { BaselineMark, Report } from "../model.ts";
import { buildBaselineFields, buildStatusSections } from "../remedies.ts";
import { renderCheckLink, renderFieldList, renderRequirement } from "./overview.ts";

export function renderGroupList(groups: GroupView[]): MarkupContent {
  if (groups.length === 0) return false;
  return markup`<section id="groups"><h2>Failures, worst first</h2><ol class="card groups">${groups.map(renderGroup)}</ol></section>`;
}

function renderGroup(group: GroupView, index: number): Markup {
  const finding = group.signatures[0]?.finding;
  const tone = { security: "fail", data: "fail", behavior: "warn", format: "inconclusive" }[group.severity];
  return markup`
<li class="${tone}" id="group-${index + 1}"><p class="labels"><span class="tag">${group.severity}</span>${renderBaselineMark(group.baseline)}</p><div>
<h3>${group.summary}</h3>${finding && markup`<p>${renderRequirement(finding)}</p>`}
<p class="meta"><span class="ids">Fails ${group.checks.map(renderCheckLink)}</span>${
    group.blocked_checks.length > 0 &&
    markup`<span class="ids">Blocks ${group.blocked_checks.map(renderCheckLink)}</span>`
  }<span>Class ${group.class}</span><span>${group.endpoints.join(", ")}</span></p></div></li>`;
}

export function renderBaselineMark(mark: BaselineMark | "stale" | undefined): MarkupContent {
  return mark && markup` <span class="tag ${mark === "known" ? "none" : "fail"}">${mark.toUpperCase()}</span>`;
}

export function renderStatusSections(report: Report): MarkupContent {
  return [["Baseline", buildBaselineFields(report)] as const, ...buildStatusSections(report)].map(
    ([heading, fields]) =>
      fields.length > 0 &&
      markup`<section><h2>${heading}</h2><div class="card gaps">${renderFieldList(fields, "pairs")}</div></section>`,
  );
}
