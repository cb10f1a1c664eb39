import type { Capability } from "../protocol/capabilities.ts";
import { getRequirement, type Requirement } from "../protocol/requirements.ts";
import type { Exchange } from "../traffic/exchange.ts";
import type { ObservedValue } from "../traffic/observed-value.ts";
import { type AssertionFailure, buildStatusFailure } from "./assertion-failure.ts";
import { getValueKind } from "./cause.ts";
import { formatValue } from "./format.ts";

/** Why a probe or check cannot continue. It is thrown, so that their code contains only the success path. */
export abstract class SkipSignal {}

export class Inconclusive extends SkipSignal {
  readonly reason: string;
  readonly evidence: Exchange[];

  constructor(reason: string, evidence: Exchange[] = []) {
    super();
    this.reason = reason;
    this.evidence = evidence;
  }
}

/** The inputs that a run may omit without making its verdict `unverified`. */
type OptionalInput = "--second-api-key" | "--plugin-mcp-url" | "--install-packages" | "the scripted model";

/** Only the user's options prevent the observation. */
export class MissingInput extends Inconclusive {
  readonly input: OptionalInput;

  constructor(input: OptionalInput, reason: string) {
    super(reason);
    this.input = input;
  }
}

/** The server claims `capability` but cannot serve it, which violates no requirement. The run exits with status 2. */
export class UnusableCapability extends Inconclusive {
  readonly capability: Capability;

  constructor(capability: Capability, reason: string, evidence: Exchange) {
    super(reason, [evidence]);
    this.capability = capability;
  }
}

const OUTAGE_CAPABILITIES = new Map<string | undefined, Capability>([
  ["memory_unavailable", "memories"],
  ["environment_unavailable", "environments"],
]);

/** Whether this is the error response that the specification defines for a backend that is down. */
export function isBackendOutage(exchange: Exchange): boolean {
  return (exchange.status === 502 || exchange.status === 503) && OUTAGE_CAPABILITIES.has(exchange.errorCode);
}

/** `exchange` has an error code in `OUTAGE_CAPABILITIES`. */
export class BackendOutage extends UnusableCapability {
  constructor(exchange: Exchange) {
    const { route, status, errorCode } = exchange;
    const reason = `The server's backend is down (${route} returned ${status} ${errorCode}). Run again once it is up`;
    super(OUTAGE_CAPABILITIES.get(errorCode) as Capability, reason, exchange);
  }
}

export class NotApplicable extends SkipSignal {
  readonly reason: string;

  constructor(reason: string) {
    super();
    this.reason = reason;
  }
}

export class Blocked extends SkipSignal {
  readonly requirement: Requirement;
  readonly failure: AssertionFailure;

  constructor(requirement: Requirement, failure: AssertionFailure) {
    super();
    this.requirement = requirement;
    this.failure = failure;
  }
}

/** The requirement applies but could not be verified. `reason` names what was missing, then the fix. */
export function throwInconclusive(reason: string, ...evidence: ObservedValue[]): never {
  throw new Inconclusive(
    reason,
    evidence.map((observed) => observed.location.exchange),
  );
}

/** The requirement concerns an optional feature that the server does not offer. */
export function throwNotApplicable(reason: string): never {
  throw new NotApplicable(reason);
}

/** The server violated `requirementId`. The run reports that once, and skips all dependent checks. */
export function throwBlocked(requirementId: string, observed: ObservedValue, expected: string): never {
  const failure: AssertionFailure = {
    location: observed.location,
    expected,
    got: formatValue(observed.value),
    kind: getValueKind(observed.value),
  };
  throw new Blocked(getRequirement(requirementId), failure);
}

/** Returns `exchange` if its status is 2xx. Otherwise throws `Blocked` for `requirementId`. */
export function requireSuccess(exchange: Exchange, requirementId: string): Exchange {
  // Resolved first, so that a mistyped id also throws against a conformant server.
  const violatedRequirement = getRequirement(requirementId);
  if (!exchange.ok) throw new Blocked(violatedRequirement, buildStatusFailure(exchange, "a 2xx status"));
  return exchange;
}

/** Returns `id`, or one of `fallbackFields`, from a 2xx response. Otherwise throws `Blocked` for `requirementId`. */
export function requireId(exchange: Exchange, requirementId: string, ...fallbackFields: string[]): string {
  requireSuccess(exchange, requirementId);
  const id = ["id", ...fallbackFields].map((name) => exchange.getField(name).string).find(Boolean);
  return id ?? throwBlocked(requirementId, exchange.getField("id"), "an id");
}
