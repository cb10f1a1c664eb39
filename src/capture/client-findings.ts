/** Finds the client's violations. They are reported apart, and never count against the server. */
import { hash } from "node:crypto";
import { findRequestError } from "../assert/request-errors.ts";
import { parseHttpDate } from "../common/http-date.ts";
import { parseRetryAfterMs } from "../http/throttling.ts";
import { getRequirement, getSpecUrl } from "../protocol/requirements.ts";
import { NEWEST_VERSION } from "../protocol/versions.ts";
import type { ClientFinding } from "../report/model.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { CREATE_RESPONSE_ROUTE } from "../traffic/response-snapshots.ts";
import { evictOldestEntry } from "./bounded-map.ts";

/** An identical request after this long is a new one, not a retry. */
const RETRY_WINDOW_MS = 120_000;
/** A timer may fire this much early, as the recorder measures it. */
const TIMER_TOLERANCE_MS = 50;
const MAX_FAILED_ATTEMPT_COUNT = 10_000;

interface FailedAttempt {
  endedAt: number;
  retryAfterMs: number;
  idempotencyKey: string | undefined;
}

export class ClientFindingTracker {
  private readonly findings = new Map<string, ClientFinding>();
  private readonly failedAttempts = new Map<string, FailedAttempt>();

  getFindings(): ClientFinding[] {
    return [...this.findings.values()];
  }

  /** Exchanges must be added in the order in which they ended. Returns the findings that are new. */
  addExchange(exchange: Exchange): ClientFinding[] {
    const { route, missingEvidence } = exchange;
    if (!route || missingEvidence?.has("request") || missingEvidence?.has("requestBody")) return [];
    const violations = this.findRetryViolations(exchange);
    const requestError = findRequestError(exchange);
    if (requestError) violations.push([requestError.requirementId, `invalid request: ${requestError.description}`]);
    else if (exchange.errorCode === "invalid_input")
      violations.push([
        "errors.invalid-input-wrong-type",
        "invalid request: the server rejected it with invalid_input",
      ]);
    return violations.flatMap(([requirementId, message]) => {
      const existingFinding = this.findings.get(route + message);
      if (existingFinding) {
        existingFinding.repeats++;
        return [];
      }
      const link = getSpecUrl(getRequirement(requirementId), NEWEST_VERSION);
      const finding = { requirement: requirementId, link, where: route, message, repeats: 0, entry: exchange.id };
      this.findings.set(route + message, finding);
      return [finding];
    });
  }

  private findRetryViolations(exchange: Exchange): [requirementId: string, message: string][] {
    const { request, status, endedAt, missingEvidence } = exchange;
    if (missingEvidence?.has("timing")) return [];
    const isFailed = [0, 408, 429].includes(status) || status >= 500 || exchange.stream?.closeReason === "reset";
    if (!isFailed && this.failedAttempts.size === 0) return [];
    const { authorization, "idempotency-key": idempotencyKey } = request.headers;
    const key = hash("sha1", `${request.method} ${request.url} ${authorization} ${request.body}`);
    const attempt = this.failedAttempts.get(key);
    const delayMs = attempt ? request.sentAt - attempt.endedAt : -1;
    const violations: [string, string][] = [];
    // A request that was sent before the attempt ended is concurrent with it.
    if (attempt && delayMs >= 0) {
      this.failedAttempts.delete(key);
      if (delayMs + TIMER_TOLERANCE_MS < attempt.retryAfterMs)
        violations.push(["errors.retry-rate-limited", "retried before the Retry-After time had passed"]);
      const isTaskRetry = exchange.route === CREATE_RESPONSE_ROUTE && delayMs < RETRY_WINDOW_MS + attempt.retryAfterMs;
      if (isTaskRetry && (!idempotencyKey || idempotencyKey !== attempt.idempotencyKey)) {
        const problem = idempotencyKey ? "an Idempotency-Key that the first attempt lacked" : "no Idempotency-Key";
        violations.push(["errors.retry-needs-idempotency-key", `retried a task with ${problem}, so it may run twice`]);
      }
    }
    if (isFailed) {
      const retryAfterMs = parseRetryAfterMs(exchange, parseHttpDate(exchange.headers.date) || endedAt) ?? 0;
      this.failedAttempts.set(key, { endedAt, retryAfterMs, idempotencyKey });
      evictOldestEntry(this.failedAttempts, MAX_FAILED_ATTEMPT_COUNT);
    }
    return violations;
  }
}
