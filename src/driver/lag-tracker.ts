import { TIMEOUTS_MS } from "../common/limits.ts";
import type { Client } from "../http/client.ts";
import type { ApiRequest } from "../http/request.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { isStaleRead } from "./stale-read.ts";

/**
 * Why the effect of an acknowledged operation may not be observable yet. The specification sets a deadline for none of them.
 * `advisory` is for a result on which no check can fail, and gets a short wait. `residual` is for an operation that other
 * evidence shows to be applied. Its wait is short only once a check has failed, so a conformant server gets the full one.
 */
export type LagCause =
  | "search index"
  | "listing"
  | "derivation"
  | "read replica"
  | "session release"
  | "stream close"
  | "cancellation"
  | "residual"
  | "advisory";

export type ReadPredicate = (read: Exchange) => boolean | Promise<boolean>;

/** Causes that may wait for a sandbox to shut down, and so have a longer minimum than `minConsistency`. */
const MIN_TIMEOUT_MS_BY_CAUSE: Partial<Record<LagCause, number>> = {
  "stream close": TIMEOUTS_MS.streamClose,
  cancellation: TIMEOUTS_MS.cancel,
};

const SEARCH_ROUTE = /\/(recall|graph|prime|run)$/;
const LISTING_ROUTE = /^GET .*s$/;

function inferLagCause({ route = "" }: Exchange): LagCause {
  if (SEARCH_ROUTE.test(route)) return "search index";
  return LISTING_ROUTE.test(route) ? "listing" : "read replica";
}

/** Waits for eventually consistent reads, and spends the full timeout at most once a run for each cause. */
export class LagTracker {
  private readonly expiredCauses = new Set<LagCause>();
  /** The routes on which a short wait has expired. */
  private readonly expiredRoutes = new Set<string | undefined>();
  private readonly maxLagMs = new Map<LagCause, number>();
  private readonly maxLagMsByRoute = new Map<string | undefined, number>();
  private readonly taskTimeoutMs: number;
  private hasCheckFailed = false;

  constructor(taskTimeoutMs: number) {
    this.taskTimeoutMs = taskTimeoutMs;
  }

  /** Repeats `request` until `predicate` holds of a read that is not stale, or the wait expires, and returns the last exchange. */
  async pollUntil(
    client: Client,
    request: ApiRequest,
    predicate: ReadPredicate,
    explicitCause?: LagCause,
  ): Promise<Exchange> {
    const { clock, exchanges } = client.settings;
    const isFinalWait = this.startWait(clock.now());
    // The predicate runs on a stale read too, since it may collect what it is given.
    const shouldStop = async (read: Exchange): Promise<boolean> =>
      isFinalWait(read, (await predicate(read)) && !isStaleRead(read, exchanges), explicitCause ?? inferLagCause(read));
    return client.pollUntil(request, shouldStop, Number.POSITIVE_INFINITY);
  }

  /** Returns a function that takes each attempt of one wait, and says whether that attempt ends it. */
  startWait(startedAt: number): (attempt: Exchange, isSatisfied: boolean, cause: LagCause) => boolean {
    let attemptCount = 0;
    const previouslyExpiredRoutes = new Set(this.expiredRoutes);
    return (attempt, isSatisfied, cause) => {
      // Measured to the request, so that a slow HTTP response never uses up the wait.
      const waitedMs = attemptCount++ === 0 ? 0 : attempt.request.sentAt - startedAt;
      if (isSatisfied) {
        this.maxLagMs.set(cause, Math.max(waitedMs, this.maxLagMs.get(cause) ?? 0));
        this.maxLagMsByRoute.set(attempt.route, Math.max(waitedMs, this.maxLagMsByRoute.get(attempt.route) ?? 0));
        return true;
      }
      if (cause === "advisory" || (cause === "residual" && this.hasCheckFailed)) {
        if (waitedMs < this.getShortTimeoutMs(attempt.route, previouslyExpiredRoutes.has(attempt.route))) return false;
        this.expiredRoutes.add(attempt.route);
        attempt.isWaitShortened = true;
      } else {
        if (waitedMs < this.getTimeoutMs(cause)) return false;
        this.recordExpiry(cause);
      }
      attempt.waitedMs = waitedMs;
      return true;
    };
  }

  recordFailedCheck(): void {
    this.hasCheckFailed = true;
  }

  recordExpiry(cause: LagCause): void {
    this.expiredCauses.add(cause);
  }

  /** After one expiry, a cause still gets twice its longest observed lag, so that one defect causes no other failure. */
  getTimeoutMs(cause: LagCause): number {
    const limitMs = this.expiredCauses.has(cause) ? 2 * (this.maxLagMs.get(cause) ?? 0) : Number.POSITIVE_INFINITY;
    return Math.max(
      MIN_TIMEOUT_MS_BY_CAUSE[cause] ?? TIMEOUTS_MS.minConsistency,
      Math.min(this.taskTimeoutMs, limitMs),
    );
  }

  /**
   * Twice the longest lag observed for any cause, and at least `minConsistency`. Once such a wait on `route` has
   * expired, only the lag of that route counts, so that a read which never changes is waited for once.
   */
  private getShortTimeoutMs(route: string | undefined, hasRouteExpired: boolean): number {
    const lagMs = hasRouteExpired ? (this.maxLagMsByRoute.get(route) ?? 0) : Math.max(0, ...this.maxLagMs.values());
    const limitMs = Math.min(this.taskTimeoutMs, 2 * lagMs);
    return hasRouteExpired ? limitMs : Math.max(TIMEOUTS_MS.minConsistency, limitMs);
  }
}
