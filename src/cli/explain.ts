import { UserError } from "../common/user-error.ts";
import type { Check } from "../definition/check.ts";
import { findRequirement, getRequirement, getSpecUrl, type Requirement } from "../protocol/requirements.ts";
import { NEWEST_VERSION, PROTOCOL_VERSIONS, type Version } from "../protocol/versions.ts";
import { computeCoverage, type RequirementCoverage } from "../prove/coverage.ts";
import { recordCheckExchanges } from "../prove/record-requests.ts";
import { SUITE } from "../prove/suite.ts";
import { type Field, omitEmptyFields } from "../report/messages.ts";
import { formatRequestBody } from "../report/remedies.ts";
import { joinBlocks, TerminalFormatter } from "../report/terminal-formatter.ts";
import { parseChoice } from "../runner/options.ts";
import { OFFICIAL_CLASS_BY_ID } from "../runner/planning/official.ts";
import { getCheckClass } from "../runner/planning/select.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { getTerminalOptions, printText } from "./outputs.ts";

const ROUTINE_HEADERS = ["accept-encoding", "user-agent", "authorization", "uhp-version", "content-type"];
const CREDENTIAL_NOTES = {
  first: "",
  second: " with the second key",
  none: " with no key",
  other: " with another token",
};

interface Explanation {
  heading: string[];
  requirements: Requirement[];
  requests?: string[];
}

export async function runExplainCommand(idArgument: string, flags: { protocolVersion?: string } = {}): Promise<void> {
  const version = parseChoice(flags.protocolVersion, PROTOCOL_VERSIONS, "--protocol-version") ?? NEWEST_VERSION;
  const { heading, requirements, requests = [] } = await buildExplanation(idArgument.trim(), version);
  const formatter = new TerminalFormatter(getTerminalOptions(process.stdout));
  const blocks = computeCoverage(SUITE)
    .filter(({ rule }) => requirements.includes(rule))
    .map((entry) =>
      formatter.formatSection(entry.rule.id, formatter.formatFields(buildRequirementFields(entry, version), 2)),
    );
  const requestLines = requests.map((line) =>
    formatter.formatParagraph(line.trimStart(), line.startsWith(" ") ? 6 : 2),
  );
  const requestBlock = formatter.formatSection(
    `Requests, as sent to the reference server under ${version}`,
    requestLines,
  );
  await printText(process.stdout, joinBlocks([heading, ...blocks, requestBlock]));
}

async function buildExplanation(id: string, version: Version): Promise<Explanation> {
  const check = SUITE.checks.find((candidate) => candidate.id === id.toUpperCase());
  if (check) {
    const requests = formatRequests(await recordCheckExchanges(check, version));
    return { heading: formatCheckHeading(check), requirements: check.requirements, requests };
  }
  const requirement = findRequirement(id);
  if (requirement) return { heading: [], requirements: [requirement] };
  const defect = SUITE.defects.find((candidate) => candidate.id === id.toLowerCase());
  if (defect) {
    const heading = [
      `${defect.id}  A defect: a change to the reference server that violates the requirements below.`,
      `See it fail: uhp-conformance ${formatDemoCommand(defect.id)} --only ${defect.violatedRequirements.join(",")}`,
    ];
    return { heading, requirements: defect.violatedRequirements.map(getRequirement) };
  }
  const variant = SUITE.variants.find((candidate) => candidate.id === id.toLowerCase());
  if (variant) {
    const scope = variant.chapter ? `the ${variant.chapter} chapter` : "the specification";
    const heading = [
      `${variant.id}  A variant: a change to the reference server that ${scope} allows. No check may fail it.`,
      `See it pass: uhp-conformance demo --variant ${variant.id}`,
      `Serve it:    uhp-conformance stub --variant ${variant.id}`,
    ];
    return { heading, requirements: [] };
  }
  throw new UserError(
    `"${id}" is not the id of a check, a requirement, a defect or a variant. ` +
      "List them with `uhp-conformance list [--requirements | --defects | --variants]`.",
  );
}

function formatCheckHeading(check: Check): string[] {
  const origin = OFFICIAL_CLASS_BY_ID.has(check.id) ? "an official id" : "not in the official suite";
  return [
    `${check.id}  ${check.title}`,
    `Class ${getCheckClass(check)}; ${origin}${check.isThorough ? "; runs only under --thorough" : ""}.`,
  ];
}

function formatDemoCommand(defectId: string): string {
  const isThorough = SUITE.defects.some((defect) => defect.id === defectId && defect.isThorough);
  return `demo${isThorough ? " --thorough" : ""} --defect ${defectId}`;
}

/** Equal requests, such as those of a poll, are listed once. */
function formatRequests(exchanges: Exchange[]): string[] {
  const requests = exchanges.map(({ request, status }) => {
    const headers = Object.entries(request.headers).filter(([name]) => !ROUTINE_HEADERS.includes(name));
    const body =
      typeof request.body === "string"
        ? formatRequestBody(request.body)
        : request.body && `(${request.body.length} bytes)`;
    const details = [...headers.map(([name, value]) => `${name}: ${value}`), ...(body ? [body] : [])];
    return [
      `${request.method} ${request.path}${CREDENTIAL_NOTES[request.credential]} → ${status}`,
      ...details.map((line) => ` ${line}`),
    ];
  });
  const distinctLines = [...new Map(requests.map((lines) => [lines.join("\n"), lines])).values()].flat();
  return distinctLines.length > 0
    ? distinctLines
    : ["None after discovery: the check does not apply, or evaluates only the discovery document."];
}

function buildRequirementFields({ rule, checks, defects }: RequirementCoverage, version: Version): Field[] {
  const conditions = [
    `class ${rule.class}`,
    `from ${rule.since}`,
    rule.until && `until ${rule.until}`,
    ...rule.capabilities,
  ];
  return omitEmptyFields([
    ["Rule", rule.statement],
    [
      "Level",
      `${rule.level}; ${rule.advisory ? "warns" : "fails"} when violated${rule.amendment ? "; added after publication" : ""}`,
    ],
    ["Applies", conditions.filter(Boolean).join(", ")],
    ["Text", getSpecUrl(rule, version)],
    ["Also called", rule.aliases.join(", ")],
    ["Checks", checks.join(", ")],
    ["See it fail", defects[0] ? `uhp-conformance ${formatDemoCommand(defects[0])} --only ${rule.id}` : ""],
    ["Not proven", defects[0] ? "" : (rule.excluded ?? "")],
  ]);
}
