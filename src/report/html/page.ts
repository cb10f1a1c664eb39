import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { getPackageFilePath } from "../../protocol/package.ts";
import { buildGroupViews } from "../groups/build.ts";
import { Markup, markup } from "../markup.ts";
import { formatVerdict, getTargetName } from "../messages.ts";
import type { Report } from "../model.ts";
import { buildCheckViews } from "../view.ts";
import { renderCheckList } from "./checks.ts";
import { renderExchangeList } from "./exchanges.ts";
import { renderGroupList, renderStatusSections } from "./groups.ts";
import { renderChapterMap, renderNotVerifiedSection, renderVerdictHeader } from "./overview.ts";

/** A self-contained page. Its Content-Security-Policy allows only the inlined style and script. */
export function renderHtml(report: Report): string {
  const checks = buildCheckViews(report);
  const groups = buildGroupViews(report);
  const style = readAssets("page.css", "overview.css", "checks.css", "exchanges.css", "groups.css");
  const script = readAssets("page.js", "filters.js");
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src '${computeCspHash(style)}'; script-src '${computeCspHash(script)}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${getTargetName(report)}: ${formatVerdict(report)}</title>
<style>${style}</style>
</head>
<body>
${renderVerdictHeader(report, checks)}
<main>
${renderStatusSections(report)}
${renderGroupList(groups)}
${renderNotVerifiedSection(report, checks)}
${renderChapterMap(checks)}
${renderCheckList(report, checks, groups)}
${renderExchangeList(report.exchanges)}
</main>
<footer>Rendered by uhp-conformance, which is independent of the UHP project.</footer>
<script type="module">${script}</script>
</body>
</html>
`.source;
}

function readAssets(...names: string[]): Markup {
  const texts = names.map((name) => readFileSync(getPackageFilePath("src/report/html/assets", name), "utf8"));
  // A browser hashes inline text with LF line ends, whatever the checkout has.
  return new Markup(texts.join("\n").replaceAll("\r\n", "\n"));
}

function computeCspHash({ source }: Markup): string {
  return `sha256-${createHash("sha256").update(source).digest("base64")}`;
}
