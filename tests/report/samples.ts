import { fileURLToPath } from "node:url";
import { readReport } from "../../src/report/read.ts";

export const getStoredFilePath = (name) => fileURLToPath(new URL(`stored/${name}`, import.meta.url));

/** A failed run with a check of every status. */
export const sampleReport = await readReport(getStoredFilePath("v1.json"));

export const HOSTILE =
  "</script></pre><img src=x onerror=alert(1)>]]>&amp; \"'` ``` | [a](javascript:x) @org $& \u001b[2J\u009b\u0007\u0000\u202e\ud800\uffff\r\n# H\n::error::x";

function buildFinding(changes = {}) {
  return { ...sampleReport.checks.find((check) => check.outcome === "fail").findings[0], ...changes };
}

/** A check that fails for the given causes, or else has the given outcome. */
export function buildCheckResult(id, outcomeOrCauses, changes = {}) {
  const fails = Array.isArray(outcomeOrCauses);
  return {
    ...sampleReport.checks[0],
    id,
    outcome: fails ? "fail" : outcomeOrCauses,
    skip_kind: outcomeOrCauses === "skip" ? "inconclusive" : null,
    findings: fails ? outcomeOrCauses.map((cause) => buildFinding({ cause })) : [],
    ...changes,
  };
}

export function buildReport(checks, changes = {}) {
  return { ...sampleReport, checks, advisories: [], ...changes };
}

/** Every check fails, each on a stream of its own. */
export function buildFailingReport(total) {
  const stream = sampleReport.exchanges.find((exchange) => exchange.response.events);
  const ids = Array.from({ length: total }, (_, index) => index + 1);
  const checks = ids.map((id) =>
    buildCheckResult(`T-${id}`, [], {
      chapter: `chapter ${id % 12}`,
      findings: [
        buildFinding({
          evidence: [id],
          requirements: [`tasks.rule${id}`],
          cause: `tasks.rule${id}: GET /v1/path${id}: status 500`,
        }),
      ],
    }),
  );
  const summary = { pass: 0, fail: total, skip: 0, error: 0, total };
  return buildReport(checks, { summary, exchanges: ids.map((id) => ({ ...stream, id })) });
}

const ENUMS = [
  "protocol",
  "class",
  "requested_class",
  "highest_class_passed",
  "outcome",
  "skip_kind",
  "verdict",
  "profile",
  "severity",
];

/** The sample with hostile text in every string that is not an enum. */
export const hostileReport = JSON.parse(JSON.stringify(sampleReport), (key, value) => {
  if (key === "headers") return { [HOSTILE]: HOSTILE };
  if (key === "link") return "javascript:alert(1)";
  return typeof value === "string" && !ENUMS.includes(key) ? value + HOSTILE : value;
});
