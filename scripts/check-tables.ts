/** Writes docs/checks.md and docs/coverage.md from the checks, the defects and the catalogue. */
import { writeFileSync } from "node:fs";
import { CHAPTERS, isObservableMust } from "../src/protocol/requirements.ts";
import { computeCoverage, type RequirementCoverage } from "../src/prove/coverage.ts";
import { SUITE } from "../src/prove/suite.ts";
import { OFFICIAL_CLASS_BY_ID } from "../src/runner/planning/official.ts";
import { getCheckClass, selectProfileChecks } from "../src/runner/planning/select.ts";
import { type Row, renderTable } from "./markdown-table.ts";

const GENERATED = "<!-- Written by `npm run docs`. -->";

function buildCoverageRow(name: string, requirements: RequirementCoverage[]): Row {
  const proven = requirements.filter(({ defects }) => defects.length > 0).length;
  return [name, requirements.length, proven, `${((100 * proven) / requirements.length).toFixed(1)}%`];
}

const checks = selectProfileChecks(SUITE.checks, "all").map((check) => [
  OFFICIAL_CLASS_BY_ID.has(check.id) ? `**${check.id}**` : check.id,
  getCheckClass(check),
  check.title,
]);
writeFileSync(
  "docs/checks.md",
  `${GENERATED}
# Checks

There are ${checks.length} checks; the ${OFFICIAL_CLASS_BY_ID.size} ids in bold are the official suite's.
\`uhp-conformance explain ID\` gives a check's rules and the links to their text.

${renderTable(["id", "class", "title"], checks)}
`,
);

const observableMustCoverage = computeCoverage(SUITE).filter(({ rule }) => isObservableMust(rule));
const chapters = CHAPTERS.map((chapter) =>
  buildCoverageRow(
    chapter,
    observableMustCoverage.filter(({ rule }) => rule.chapter === chapter),
  ),
);
const unproven = observableMustCoverage
  .filter(({ defects }) => defects.length === 0)
  .map(({ rule }) => [`\`${rule.id}\``, `${rule.excluded}`]);
writeFileSync(
  "docs/coverage.md",
  `${GENERATED}
# Coverage

The catalogue in \`requirements/\` is a model-written reading of the specification, with repeats of a rule merged. A MUST is
observable unless it binds clients, takes hours to see, or cannot be seen from outside the server. It is [proven](contributing/proof.md) when a check catches
a server built to violate it. The suite has ${SUITE.defects.length} such defects, and ${SUITE.variants.length} legal variants.

${renderTable(["chapter", "observable MUST rules", "proven", "share"], [...chapters, buildCoverageRow("**all**", observableMustCoverage)])}

A proven rule can still be broken in a way that its checks do not try: see [blind trials](contributing/architecture.md#blind-trials).

## Observable, and not proven

${renderTable(["rule", "reason"], unproven)}
`,
);
