/** Decides whether a failure can be shown again safely, and by which requests. */

import { isLoopback } from "../../common/address.ts";
import { getRequirement } from "../../protocol/requirements.ts";
import { buildCurlCommand, MAX_BODY_LENGTH } from "../../report/curl.ts";
import { expectsSuccess } from "../../report/groups/signature.ts";
import type { Finding } from "../../report/model.ts";
import { redactRequest } from "../../report/redact.ts";
import type { Exchange, SentRequest } from "../../traffic/exchange.ts";
import { parseObjectPath } from "../../traffic/object-references.ts";
import { copyBodyBytes } from "../../traffic/segmented-body.ts";
import { getBodyText, isCreateRequest, listNamedObjects } from "./origins.ts";
import { replaceValues } from "./placeholders.ts";
import { formatAcceptArguments, MIN_SLEEP_MS, type ReproductionContext, renderScript } from "./script.ts";
import { type Failure, isAbandoned, isWrite, selectSteps } from "./steps.ts";

/** Linux limits one argument, such as that of `bash -c`, to 128 KiB. */
const MAX_SCRIPT_BYTES = 120_000;
const MAX_REPLAYED_BODY_LENGTH = 4 * 1024 * 1024;

/** Null if no script can show the failure safely. */
export function buildReproduction(failure: Failure, finding: Finding, context: ReproductionContext): string | null {
  const { exchange: failing } = failure.location;
  const selectedSteps = selectSteps(failure, context);
  // A rejected request is unlikely to have changed anything, so the script can do without it.
  const steps = selectedSteps?.filter(
    (step) => step.ok || step === failing || isReplayable(step, selectedSteps, context),
  );
  if (!steps?.every((step) => isReplayable(step, steps, context))) return null;
  const needsFixture = finding.requirements.some((id) => getRequirement(id).needs.includes("mcp"));
  if (needsFixture && steps.some(({ request }) => usesRunFixture(request, context.baseUrl))) return null;
  // A request that the run aborted before its response began has no exchange.
  if (finding.requirements.some((id) => /abandoned|disconnect/.test(id)) && !steps.some(isAbandoned)) return null;
  if (steps.some((step) => isRace(step, failing))) return null;
  const { request } = failing;
  const mayCreate = isCreateRequest(request) && (failing.ok || expectsSuccess(finding));
  if (steps.length > 1 || mayCreate || isAbandoned(failing) || (request.body?.length ?? 0) > MAX_BODY_LENGTH) {
    const script = renderScript(steps, failing, context);
    return Buffer.byteLength(script) > MAX_SCRIPT_BYTES ? null : script;
  }
  return buildCurlCommand(request.method, redactRequest(request, context)) + formatAcceptArguments(request);
}

function isReplayable(step: Exchange, steps: Exchange[], context: ReproductionContext): boolean {
  const { ledger, origins } = context;
  const { request } = step;
  if ((request.body?.length ?? 0) > MAX_REPLAYED_BODY_LENGTH || (request.isLink && isWrite(step))) return false;
  const sentOrigins = origins.listSentOrigins(request);
  if (sentOrigins.some((origin) => steps.indexOf(origin.exchange) >= steps.indexOf(step))) return false;
  if (request.isLink && sentOrigins.length === 0) return false;
  const { id } = parseObjectPath(request.path);
  const literals = listNamedObjects(request).filter((reference) => !origins.findOrigin(reference.id));
  if (literals.some((reference) => ledger.findEntry(reference))) return false;
  // A task may name a user's harness or environment. It changes any other object that it names.
  const changedReferences = literals.filter(
    (reference) => reference.id === id || !["harness", "environment"].includes(reference.kind),
  );
  if (isWrite(step) && changedReferences.some((reference) => ledger.isForeign(reference))) return false;
  const template = replaceValues(request, sentOrigins, () => "id", context.runTag);
  const redactedRequest = redactRequest(template, context);
  return (
    redactedRequest.url === template.url && copyBodyBytes(redactedRequest.body).equals(copyBodyBytes(template.body))
  );
}

/** The MCP fixture that a run starts on loopback ends with the run. */
function usesRunFixture(request: SentRequest, baseUrl: string): boolean {
  const urls = getBodyText(request).match(/http:\/\/[\w.]+:\d{4,5}/g) ?? [];
  return urls.some((url) => URL.canParse(url) && isLoopback(url) && !baseUrl.startsWith(url));
}

/** Separate curl processes do not reach a server at the same instant, and either request may win. */
function isRace(one: Exchange, other: Exchange): boolean {
  const lastSentAt = Math.max(one.request.sentAt, other.request.sentAt);
  return (
    one !== other &&
    isWrite(one) &&
    one.route === other.route &&
    one.probeId === other.probeId &&
    Math.abs(one.request.sentAt - other.request.sentAt) < MIN_SLEEP_MS &&
    lastSentAt < Math.min(one.headersReceivedAt, other.headersReceivedAt)
  );
}
