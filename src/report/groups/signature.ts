import { UNSUPPORTED_ENDPOINT_STATUSES } from "../../protocol/endpoints.ts";
import type { CheckResult, ExchangeRecord, Finding } from "../model.ts";

/** A finding with the parts of its cause. It needs only fields that every release wrote. */
export interface Signature {
  check: CheckResult;
  finding: Finding;
  exchange: ExchangeRecord | undefined;
  requirement: string;
  /** `GET /v1/models`, or `GET (other path)`. */
  route: string;
  /** `header UHP-Version`, `event`, or empty for the body. */
  within: string;
  pointer: string;
  /** The JSON type of the actual value, or `status 404 not_found`. */
  kind: string;
  /** The actual value, without the note that a proxy may be the cause. */
  got: string;
  status: number;
  /** Whether the status or the error code is what is wrong. */
  isStatusFailure: boolean;
}

/** Findings with one cause. */
export type Cluster = [Signature, ...Signature[]];

/** Fields that hold unrelated values, so that their name says nothing about a cause. */
const WRAPPER_FIELDS = ["response", "error", "data", "metadata", "output"];
const CAUSE_PATTERN =
  /^([^\s:]+): ([A-Z]+ (?:\([a-z ]+\)|[^\s:]+))(?: (header [\w-]+|event|request))?(?: (\/.*?))?: (.*)$/s;
/** Requirements on every response, whose violation may be the side effect of another failure. */
const CROSS_CUTTING_REQUIREMENT =
  /^(schema\.|errors\.(envelope|field-|type-|message-|standard-|vendor-|no-error)|architecture\.json-response|lifecycle\.version-header)/;

export function buildSignature(check: CheckResult, finding: Finding, exchange: ExchangeRecord | undefined): Signature {
  const [, requirement = finding.cause, route = "", within = "", pointer = "", kind = ""] =
    CAUSE_PATTERN.exec(finding.cause) ?? [];
  const failedStatus = /^status (\d+)/.exec(kind)?.[1];
  const status = Number(failedStatus ?? exchange?.response.status ?? 0);
  return {
    check,
    finding,
    exchange,
    requirement,
    route,
    within,
    pointer,
    kind,
    got: finding.got.replace(/ \(it (has no UHP-Version|passed through) .*\)$/s, ""),
    status,
    isStatusFailure: !!failedStatus,
  };
}

export function isCrossCutting({ requirement }: Signature): boolean {
  return CROSS_CUTTING_REQUIREMENT.test(requirement);
}

export function expectsSuccess({ expected }: Finding): boolean {
  return /^(status 2|a 2xx|a success|an endpoint)/.test(expected);
}

/** Whether the server rejected a valid request as it rejects an unknown path or method. */
export function isMissingRoute({ isStatusFailure, status, kind, finding, route }: Signature): boolean {
  const isGenericError =
    /^status \d+( (not_found|not_implemented|method_not_allowed|\w*(route|endpoint|path)\w*))?$/.test(kind);
  const isRejected = isStatusFailure && UNSUPPORTED_ENDPOINT_STATUSES.includes(status) && isGenericError;
  return isRejected && route.includes(" /") && (expectsSuccess(finding) || status === 405);
}

/** Whether a field is absent or has the wrong type. */
export function isShapeFailure({ isStatusFailure, kind, got, finding }: Signature): boolean {
  const expectsType = /^an? (non-empty )?(value$|string$|number|integer|boolean|object|array$)/.test(finding.expected);
  return !isStatusFailure && (expectsType || kind === "nothing") && !/^\w+ \w+ \w+/.test(got);
}

/** The routes that return one kind of object have the same resource. */
export function getResource(route: string): string | undefined {
  return route.match(/(?<=\/v1\/)\w+|share|files|turns|models/g)?.join();
}

export function getErrorCode({ exchange }: Signature): string | undefined {
  return /"code": ?"(\w+)"/.exec(exchange?.response.body ?? "")?.[1];
}

export function listFieldNames({ pointer }: Signature): string[] {
  return pointer.split("/").filter((field) => field && !WRAPPER_FIELDS.includes(field));
}

/** Every field has the same `schema` requirements, so they say nothing about a cause. */
export function listSpecificRequirements({ finding }: Signature): string[] {
  return finding.requirements.filter((id) => !id.startsWith("schema."));
}

export function groupByCheck(cluster: Cluster): Signature[][] {
  return [...Map.groupBy(cluster, ({ check }) => check).values()];
}

export function findClustersByKeys(clustersByKey: Map<string, Set<Cluster>>, keys: Iterable<string>): Set<Cluster> {
  return new Set([...keys].flatMap((key) => [...(clustersByKey.get(key) ?? [])]));
}
