/** Writes the bash script that shows a failure again. */

import { quoteForShell } from "../../common/shell.ts";
import { getHeaderVariable, KEY_VARIABLE_PATTERN, KEY_VARIABLES, MAX_BODY_LENGTH } from "../../report/curl.ts";
import { type RedactionContext, redactRequest } from "../../report/redact.ts";
import type { Exchange, SentRequest } from "../../traffic/exchange.ts";
import { type ObjectKind, parseObjectPath } from "../../traffic/object-references.ts";
import { CREATE_RESPONSE_ROUTE } from "../../traffic/response-snapshots.ts";
import { copyBodyBytes } from "../../traffic/segmented-body.ts";
import { escapeBytes, renderBodyCommand } from "./body.ts";
import { isCreateRequest, isCursorOrigin, isLinkOrigin, listNamedObjects, type ValueOrigin } from "./origins.ts";
import { PLACEHOLDER_PATTERN, replaceValues } from "./placeholders.ts";
import { selectShellFunctions } from "./shell-functions.ts";
import { getSettledStatus, isAbandoned, isWrite, type RecordedRun } from "./steps.ts";

const MAX_SLEEP_MS = 30_000;

export const MIN_SLEEP_MS = 100;
/** In deletion order. */
const COLLECTION_BY_KIND: Partial<Record<ObjectKind, string>> = {
  session: "sessions",
  response: "responses",
  harness: "harnesses",
  environment: "environments",
  memory: "memories",
};
const SESSION_ID_PATH = ["metadata", "session_id"];

export interface ReproductionContext extends RecordedRun, RedactionContext {
  baseUrl: string;
  version: string;
  runTag: string;
}

/** By default curl sends an Accept header. */
export function formatAcceptArguments({ headers }: SentRequest): string {
  return headers.accept ? "" : " -H 'accept:'";
}

export function renderScript(steps: Exchange[], failing: Exchange, context: ReproductionContext): string {
  const { origins, runTag } = context;
  const getNumber = (step: Exchange): number => steps.indexOf(step) + 1;
  const nameByOrigin = new Map<ValueOrigin, string>();
  const runningSteps = new Set<Exchange>();
  const lines: string[] = [];

  for (const [index, step] of steps.entries()) {
    const { request } = step;
    const previousStep = steps[index - 1];
    for (const job of runningSteps) {
      if (job.endedAt > request.sentAt) continue;
      runningSteps.delete(job);
      lines.push(`wait $job${getNumber(job)}`);
    }
    const sentOrigins = origins.listSentOrigins(request);
    for (const origin of sentOrigins.filter((candidate) => !nameByOrigin.has(candidate))) {
      nameByOrigin.set(origin, `value${nameByOrigin.size + 1}`);
      lines.push(renderCapture(`${nameByOrigin.get(origin)}`, origin, getNumber(origin.exchange)));
    }
    const awaitedStatus = getSettledStatus(step);
    if (previousStep && !awaitedStatus) lines.push(...renderDelay(previousStep, step, steps));
    if (request.method === "DELETE") lines.push(...renderSessionProofs(steps.slice(0, index)));
    if (isWrite(step)) lines.push(...renderOwnershipGuards(step, nameByOrigin, context));
    const template = replaceValues(request, sentOrigins, (origin) => `${nameByOrigin.get(origin)}`, runTag);
    const [input, curlArguments] = renderRequest(step, template, context);
    const isConcurrent = step.endedAt > (steps[index + 1]?.request.sentAt ?? step.endedAt);
    const command = `${input}${awaitedStatus ? `wait_for_status ${awaitedStatus}` : "send"} ${index + 1} ${curlArguments}`;
    // The cleanup must know of a request that is still in progress.
    if (isConcurrent) lines.push(`: >"$dir/${index + 1}"`);
    lines.push(command + (isConcurrent ? ` & job${index + 1}=$!` : "") + (step === failing ? " # fails" : ""));
    if (isConcurrent) runningSteps.add(step);
  }
  if (runningSteps.has(failing)) lines.push(`wait $job${getNumber(failing)}`);
  const output = `"$dir/${getNumber(failing)}"`;
  lines.push(`cat ${output}.head${failing.request.method === "HEAD" ? "" : ` ${output}`}`);

  const body = [renderCleanup(steps), "trap clean_up EXIT", "", ...lines].join("\n");
  const shellFunctions = selectShellFunctions(body);
  return [
    "#!/usr/bin/env bash",
    "set -u",
    `dir=$(mktemp -d) owned=' ' returned=' ' serial=$(printf %04x $RANDOM); tag=${runTag.slice(0, -4)}$serial`,
    ...(shellFunctions.some((definition) => definition.includes("call_api")) ? [renderApiFunction(context)] : []),
    ...shellFunctions,
    body,
  ].join("\n");
}

function renderCapture(name: string, origin: ValueOrigin, stepNumber: number): string {
  const { path } = origin;
  const readerFunction = isLinkOrigin(origin) ? "read_link" : isCursorOrigin(origin) ? "read_cursor" : "read_id";
  const command = path
    ? `${readerFunction} ${stepNumber} ${quoteTemplate(JSON.stringify(path))}`
    : `read_etag ${stepNumber}`;
  return `${name}=$(${command}) || abort "Step ${stepNumber} returned no usable ${name}."`;
}

/** Repeats the time that a probe let pass while a task or a job was running. */
function renderDelay(previous: Exchange, step: Exchange, steps: Exchange[]): string[] {
  const isAsynchronous = (earlier: Exchange): boolean =>
    earlier.endedAt > step.request.sentAt ||
    earlier.status === 202 ||
    earlier.requestJson.getField("background").value === true;
  const startedAt = previous.endedAt > step.request.sentAt ? previous.request.sentAt : previous.endedAt;
  const delayMs = Math.min(step.request.sentAt - startedAt, MAX_SLEEP_MS);
  const isNeeded = !getSettledStatus(previous) && steps.slice(0, steps.indexOf(step)).some(isAsynchronous);
  return isNeeded && delayMs >= MIN_SLEEP_MS ? [`sleep ${(delayMs / 1000).toFixed(1)}`] : [];
}

/** One guard for each object that a write names by an id that the server returns. */
function renderOwnershipGuards(
  { request }: Exchange,
  nameByOrigin: Map<ValueOrigin, string>,
  { origins }: ReproductionContext,
): string[] {
  const guards = listNamedObjects(request).flatMap((reference) => {
    const [origin, collection] = [origins.findOrigin(reference.id), COLLECTION_BY_KIND[reference.kind]];
    if (!origin || !collection || !nameByOrigin.has(origin)) return [];
    return `require_owned ${getKeyName(origin.exchange)} ${collection} "$${nameByOrigin.get(origin)}"`;
  });
  return [...new Set(guards)];
}

/** A delete may remove the turns that prove who created a session, so they are read before it. */
function renderSessionProofs(earlierSteps: Exchange[]): string[] {
  return earlierSteps.flatMap((step, index) =>
    step.ok && step.route === CREATE_RESPONSE_ROUTE
      ? `id=$(read_id ${index + 1} ${formatIdPath(step, SESSION_ID_PATH)}) && is_owned ${getKeyName(step)} sessions "$id"`
      : [],
  );
}

function formatIdPath(create: Exchange, path: string[]): string {
  return `'${JSON.stringify(create.requestJson.getField("stream").value === true ? ["response", ...path] : path)}'`;
}

function getKeyName({ request }: Exchange): string {
  return request.credential === "second" ? "second" : "first";
}

/** Returns the command that pipes a binary or large body to curl, and curl's arguments. */
function renderRequest(step: Exchange, template: SentRequest, context: ReproductionContext): [string, string] {
  const { url, headers, body } = redactRequest(template, context);
  const parts = [
    template.method === "HEAD" ? "-I" : `-X ${template.method}`,
    quoteTemplate(url) + formatAcceptArguments(template),
  ];
  for (const [name, value] of Object.entries(headers)) {
    if (name === "accept-encoding") parts.push("--compressed");
    else if (name !== "user-agent") parts.push(`-H ${quoteHeader(`${name}: ${value}`)}`);
  }
  if (isAbandoned(step)) parts.push(`--max-time ${(Math.max(step.endedAt - template.sentAt, 500) / 1000).toFixed(1)}`);
  if (body === undefined) return ["", parts.join(" ")];
  if (!headers["content-type"]) parts.push("-H 'content-type:'");
  if (typeof body === "string" && !body.includes("\0") && body.length <= MAX_BODY_LENGTH)
    return ["", `${parts.join(" ")} --data-raw ${quoteTemplate(body)}`];
  // Before a large body, curl would ask for an interim response and print it.
  return [`${renderBodyCommand(copyBodyBytes(body))} | `, `${parts.join(" ")} -H 'expect:' --data-binary @-`];
}

/** Quotes `text` as one word, in which only placeholders are expanded. */
function quoteTemplate(text: string): string {
  const quoteLiteral = (literal: string): string =>
    quoteForShell(literal).replace(/[\p{C}\p{Zl}\p{Zp}]+/gu, (controls) => `'$'${escapeBytes(controls, "utf8")}''`);
  return (
    text
      .split(PLACEHOLDER_PATTERN)
      .map((part, index) => (index % 2 === 1 ? `"$${part}"` : part && quoteLiteral(part)))
      .join("") || "''"
  );
}

function quoteHeader(text: string): string {
  const parts = text.split(KEY_VARIABLE_PATTERN).filter(Boolean);
  return parts.map((part) => (KEY_VARIABLE_PATTERN.test(part) ? `"${part}"` : quoteTemplate(part))).join("");
}

function renderApiFunction({ baseUrl, version, secretHeaders, secrets }: ReproductionContext): string {
  const hasAuthorizationHeader = secretHeaders.includes("authorization");
  const firstToken = hasAuthorizationHeader
    ? getHeaderVariable("authorization")
    : `Bearer \${${KEY_VARIABLES.first.slice(1)}-}`;
  const headers = secretHeaders
    .filter((name) => name !== "authorization")
    .map((name) => ` -H ${quoteHeader(`${name}: ${getHeaderVariable(name)}`)}`);
  return `call_api() { # key, method, path, curl arguments
  local token="${firstToken}"; [ "$1" = second ] && token="Bearer ${KEY_VARIABLES.second}"
  curl -sS --max-time 30 -X "$2" ${quoteTemplate(`${secrets.maskSuiteText(baseUrl)}/v1/`)}"$3" -H "authorization: $token" -H 'uhp-version: ${version}'${headers.join("")} "\${@:4}"
}`;
}

function renderCleanup(steps: Exchange[]): string {
  const createSteps = steps.filter(({ request }) => isCreateRequest(request)).toReversed();
  const renderCalls = (kind: string, call: (key: string) => string, path: string[]): string[] =>
    createSteps
      .filter(({ request }) => parseObjectPath(request.path).kind === kind)
      .map((step) => `  ${call(getKeyName(step))} ${steps.indexOf(step) + 1} ${formatIdPath(step, path)}`);
  const deleteCommands = Object.entries(COLLECTION_BY_KIND).flatMap(([kind, collection]) => {
    const call = (key: string): string => `delete_object ${key} ${collection}`;
    return kind === "session" ? renderCalls("response", call, SESSION_ID_PATH) : renderCalls(kind, call, ["id"]);
  });
  const cancelCommands = renderCalls("response", (key) => `cancel_task ${key}`, ["id"]);
  return ["clean_up() {", ...cancelCommands, ...deleteCommands, '  wait; rm -r "$dir"', "}"].join("\n");
}
