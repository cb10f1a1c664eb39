import type { AssertionFailure } from "../../assert/assertion-failure.ts";
import { buildCause, getValueKind } from "../../assert/cause.ts";
import { formatLocation } from "../../assert/format.ts";
import { parseJson } from "../../common/json.ts";
import { truncateText } from "../../common/truncate.ts";
import { describeProxyRole } from "../../http/gateway-detection.ts";
import { WITHHELD_PLACEHOLDER } from "../../http/provenance.ts";
import type { SecretRedactor } from "../../http/secrets.ts";
import { getSpecUrl, type Requirement } from "../../protocol/requirements.ts";
import type { Version } from "../../protocol/versions.ts";
import type { Finding } from "../../report/model.ts";
import { isCapturedConversation, isDisclosable, isSerializedContainer, redactValue } from "../../report/redact.ts";
import type { Exchange } from "../../traffic/exchange.ts";
import type { ValueLocation } from "../../traffic/observed-value.ts";
import { isLocationVisible } from "../../traffic/visibility.ts";
import type { RequirementViolation } from "./evaluate.ts";

const MAX_FINDINGS_PER_REQUIREMENT = 25;
const MAX_VALUE_LENGTH = 300;

/** Merges violations with the same cause into one finding. Sorted, so that the report is deterministic. */
export function buildFindings(
  violations: RequirementViolation[],
  version: Version,
  secrets: SecretRedactor,
): Finding[] {
  const byCause = new Map<string, Finding>();
  for (const violation of violations) {
    const { requirements, failure } = violation;
    const requirement = getPrimaryRequirement(violation);
    const location = maskFieldNames(failure.location, secrets);
    const cause = formatCause(violation, secrets);
    const existingFinding = byCause.get(cause);
    if (existingFinding) {
      existingFinding.repeats = (existingFinding.repeats ?? 0) + 1;
      continue;
    }
    secrets.offendingLocations.push(failure.location);
    const actual = formatActual(failure, secrets);
    const message = location.exchange.getField("error.message");
    const serverMessage = isLocationVisible(message.location, secrets.isCreatedByRun) && message.string;
    byCause.set(cause, {
      requirements: requirements.map((candidate) => candidate.id),
      rule: requirement.statement,
      link: getSpecUrl(requirement, version),
      ...((requirement.amendment || failure.isAmendment) && { amendment: true }),
      where: secrets.maskAndTruncate(formatLocation(location), MAX_VALUE_LENGTH),
      expected: secrets.maskAndTruncate(failure.expected, MAX_VALUE_LENGTH) + formatWait(location.exchange),
      got: truncateText(actual, MAX_VALUE_LENGTH) + formatProxyRole(failure.location, requirement),
      ...(serverMessage && { said: secrets.maskAndTruncateServerText(serverMessage, MAX_VALUE_LENGTH) }),
      ...(failure.occursIn && { occurs_in: failure.occursIn }),
      cause,
      evidence: [...new Set([location.exchange, ...(failure.comparedWith ?? [])].map((exchange) => exchange.id))],
    });
  }
  const findingsSortedByCause = [...byCause.values()].sort((a, b) => a.cause.localeCompare(b.cause, "en"));
  // A cause starts with its requirement id, so the findings are grouped and the limit applies per requirement.
  return findingsSortedByCause.filter(
    (finding, index) => findingsSortedByCause[index - MAX_FINDINGS_PER_REQUIREMENT]?.rule !== finding.rule,
  );
}

export function formatCause(violation: RequirementViolation, secrets: SecretRedactor): string {
  const { location, kind } = violation.failure;
  return buildCause(getPrimaryRequirement(violation).id, maskFieldNames(location, secrets), kind, (text) =>
    secrets.maskKeys(text),
  );
}

/** The requirement that gives a violation its severity and its text. */
export function getPrimaryRequirement({ requirements }: RequirementViolation): Requirement {
  return (
    requirements.find((candidate) => candidate.circumstantial) ??
    requirements.find((candidate) => !candidate.advisory) ??
    (requirements[0] as Requirement)
  );
}

function formatWait({ waitedMs }: Exchange): string {
  return waitedMs === undefined ? "" : ` (waited ${Math.floor(waitedMs / 1000)} s)`;
}

/** `location`, with the keys masked in the field names that the server chose. */
function maskFieldNames(location: ValueLocation, secrets: SecretRedactor): ValueLocation {
  const isServerName = (key: string | number): key is string => typeof key === "string" && !/^\d+$|^[([*]/.test(key);
  return { ...location, path: location.path.map((key) => (isServerName(key) ? secrets.maskServerKeys(key) : key)) };
}

/** Of a foreign object, the offending scalar is printed, and an object or array is reduced to its shape. */
function formatActual({ location, got, kind }: AssertionFailure, secrets: SecretRedactor): string {
  const { exchange, path } = location;
  secrets.recordExchange(exchange);
  const isVisible = isLocationVisible(location, secrets.isCreatedByRun);
  const value = parseJson(got);
  if (value === undefined || getValueKind(value) !== kind) {
    // `got` is a sentence, which may end with a body that is not JSON, or JSON that `formatValue` truncated.
    const quoteIndex = got.search(/^["[{]|(?<=JSON: )"/);
    return isVisible || quoteIndex < 0
      ? secrets.maskSuiteText(got)
      : `${got.slice(0, quoteIndex)}${WITHHELD_PLACEHOLDER}`;
  }
  // A derived value, whose last key is a label in parentheses, may span many fields.
  const isField = isDisclosable(location) && !isCapturedConversation(location) && !`${path.at(-1)}`.startsWith("(");
  if (isField && typeof value === "string" && !isVisible && !isSerializedContainer(value))
    secrets.provenance.markPublic(value);
  const isBody = path.length === 0 && !location.within;
  const offendingPaths = isField || (typeof value === "number" && isDisclosable(location)) ? [[]] : [];
  return JSON.stringify(redactValue(value, secrets, { isVisible, offendingPaths, ...(isBody && { exchange }) }));
}

function formatProxyRole({ exchange, within }: ValueLocation, requirement: Requirement): string {
  const isTransportFailure = within?.startsWith("header ") === true || requirement.id === "streaming.not-buffered";
  const proxyRole = describeProxyRole(exchange, isTransportFailure);
  return proxyRole ? ` (${proxyRole})` : "";
}
