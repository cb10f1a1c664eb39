/** Selects the recorded requests that put a server into the state in which a request failed. */
import type { OwnershipLedger } from "../../driver/ownership.ts";
import { isThrottled } from "../../http/throttling.ts";
import type { Exchange } from "../../traffic/exchange.ts";
import { parseObjectPath } from "../../traffic/object-references.ts";
import type { ValueLocation } from "../../traffic/observed-value.ts";
import { isCreateRequest, listTokens, type OriginIndex, type ValueOrigin } from "./origins.ts";

const MAX_STEP_COUNT = 40;
const MAX_LISTED_OBJECT_COUNT = 4;
export const UNSETTLED_STATUSES = ["in_progress", "queued", "running", "building", "pending", "starting"];

export interface Failure {
  location: ValueLocation;
  comparedWith?: Exchange[];
}

export interface RecordedRun {
  exchanges: readonly Exchange[];
  origins: OriginIndex;
  ledger: OwnershipLedger;
  /** The ids of a probe and of all that it depends on. */
  getProbeClosure(probeId: string | undefined): ReadonlySet<string | undefined>;
}

export function isWrite({ request: { method, path } }: Exchange): boolean {
  const isQuery = method === "POST" && /^\/v1\/memories\/[^/]+\/(recall|graph)$/.test(path);
  return !["GET", "HEAD", "OPTIONS"].includes(method) && !isQuery;
}

/** The final `status` of the task, build or job that a GET read. */
export function getSettledStatus(exchange: Exchange): string | undefined {
  const status = exchange.request.method === "GET" && exchange.ok ? exchange.getField("status").string : undefined;
  return status && /^[a-z_]+$/.test(status) && !UNSETTLED_STATUSES.includes(status) ? status : undefined;
}

/** The steps in the order in which they were sent. Undefined if there are too many. */
export function selectSteps({ location, comparedWith = [] }: Failure, run: RecordedRun): Exchange[] | undefined {
  const { exchange: failing } = location;
  const { origins } = run;
  const relatedProbeIds = run.getProbeClosure(failing.probeId);
  const isEarlier = (exchange: Exchange): boolean =>
    compareSendOrder(exchange, failing) < 0 || exchange.request.sentAt < failing.endedAt;
  const candidates = run.exchanges.filter((exchange) => isEarlier(exchange) && !isThrottled(exchange));
  const steps = new Set([failing, ...comparedWith.filter(isEarlier)]);
  for (const origin of findReturnedOrigins(location, run, relatedProbeIds))
    if (isEarlier(origin.exchange)) steps.add(origin.exchange);

  const isInUrl = (origin: ValueOrigin, { request }: Exchange): boolean => request.path.includes(origin.value);
  /** Many tasks share a harness or an environment, and affect it only if a step requests it by URL. */
  const isSubject = (origin: ValueOrigin): boolean =>
    !["harness", "environment", "upload"].includes(parseObjectPath(origin.exchange.request.path).kind ?? "") ||
    (!isWrite(failing) && isInUrl(origin, failing)) ||
    [...steps].some((step) => step.request.method === "DELETE" && isInUrl(origin, step));
  const affectsSteps = (candidate: Exchange): boolean => {
    const key = candidate.request.headers["idempotency-key"];
    if (key && [...steps].some((step) => step.request.headers["idempotency-key"] === key)) return true;
    const isRelated = relatedProbeIds.has(candidate.probeId);
    if (candidate.probeId === failing.probeId && [...steps].some((step) => hasSameName(step, candidate))) return true;
    if (!isWrite(candidate) || (!candidate.ok && candidate.probeId !== failing.probeId)) return false;
    return origins
      .listSentOrigins(candidate.request)
      .some((origin) => steps.has(origin.exchange) && (isInUrl(origin, candidate) || (isRelated && isSubject(origin))));
  };

  for (let previousCount = 0; previousCount < steps.size;) {
    previousCount = steps.size;
    for (const step of steps) for (const origin of origins.listSentOrigins(step.request)) steps.add(origin.exchange);
    if (steps.size > MAX_STEP_COUNT) return undefined;
    for (const candidate of candidates) if (!steps.has(candidate) && affectsSteps(candidate)) steps.add(candidate);
  }
  return [...steps, ...selectWaits(candidates, steps, origins)].sort(compareSendOrder);
}

/** The objects of the run that the failing response shows: the one that holds the offending field, or else a few. */
function findReturnedOrigins(
  { exchange, path }: ValueLocation,
  { origins, ledger }: RecordedRun,
  relatedProbeIds: ReadonlySet<string | undefined>,
): ValueOrigin[] {
  const listOrigins = (json: unknown): ValueOrigin[] =>
    [...new Set(listTokens(JSON.stringify(json) ?? ""))]
      .flatMap((token) => origins.findOrigin(token) ?? [])
      .filter((origin) => isWrite(origin.exchange) && ledger.isCreatedByRun(origin.value));
  const itemDepth = path.findIndex((key) => /^\d+$/.test(`${key}`)) + 1;
  const inItem = itemDepth > 0 ? listOrigins(exchange.getField(path.slice(0, itemDepth)).value) : [];
  if (inItem.length > 0) return inItem;
  const inBody = listOrigins(exchange.value);
  const relatedOrigins = inBody.filter((origin) => relatedProbeIds.has(origin.exchange.probeId));
  return relatedOrigins.length > 0 ? relatedOrigins.slice(0, MAX_LISTED_OBJECT_COUNT) : inBody.slice(0, 1);
}

/** For each object of the steps, the first read that showed each of its settled statuses. */
function selectWaits(candidates: Exchange[], steps: Set<Exchange>, origins: OriginIndex): Exchange[] {
  const readExchanges = candidates.filter((candidate) => {
    const sentOrigins = getSettledStatus(candidate) ? origins.listSentOrigins(candidate.request) : [];
    return sentOrigins.length > 0 && sentOrigins.every((origin) => steps.has(origin.exchange));
  });
  const countEarlierWrites = (read: Exchange): number =>
    [...steps].filter((step) => step.route?.endsWith("/build") && compareSendOrder(step, read) < 0).length;
  const groups = Map.groupBy(readExchanges, (read) =>
    [read.request.path, getSettledStatus(read), countEarlierWrites(read)].join(),
  );
  return [...groups.values()].flatMap(([first]) => (first && !steps.has(first) ? first : []));
}

/** Names may collide, as the slugs of environments do. */
function hasSameName(one: Exchange, other: Exchange): boolean {
  const [name, otherName] = [one, other].map(({ requestJson }) =>
    requestJson
      .getField("name")
      .string?.toLowerCase()
      .replace(/[^a-z\d]/g, ""),
  );
  return !!name && name === otherName && other.ok && isCreateRequest(other.request);
}

function compareSendOrder(one: Exchange, other: Exchange): number {
  return one.request.sentAt - other.request.sentAt || one.id - other.id;
}

/** Whether the client stopped reading the stream before the server ended it. */
export function isAbandoned({ stream }: Exchange): boolean {
  return stream !== undefined && !["closed", "reset"].includes(stream.closeReason);
}
