import { getHeapStatistics } from "node:v8";
import { InfrastructureError } from "./infrastructure-error.ts";

export const MIB = 1024 * 1024;

/** The suite's resource limits. Each is far above what real servers send, and none is a UHP requirement. */
export const LIMITS = {
  jsonBytes: 16 * MIB,
  /** A larger body is polled less often. */
  frequentPollBytes: 64 * 1024,
  jsonValues: 200_000,
  downloadBytes: 64 * MIB,
  eventCharacters: 4 * MIB,
  streamBytes: 64 * MIB,
  streamEvents: 120_000,
  nestingDepth: 200,
  /** Totals over a run's HTTP responses: raw bytes, and the heap size of their parsed JSON. */
  runBytes: 512 * MIB,
  runJsonBytes: Math.min(512 * MIB, Math.floor(getHeapStatistics().heap_size_limit * 0.3)),
  /** The number of endpoints that time out or exceed a limit at which the run is aborted. */
  brokenEndpoints: 8,
  redirects: 5,
  pages: 50,
  /** Excludes agent tasks. */
  concurrentRequests: 16,
} as const;

/** The suite's own timeouts and intervals, in milliseconds. None is a deadline of the specification. */
export const TIMEOUTS_MS = {
  connect: 10_000,
  /** Shorter than the keep-alive timeout of common servers. */
  idleConnection: 1_000,
  /** Between the chunks of a request body. */
  chunkInterval: 2,
  /** Per address of a host, before the next one is tried. Node's 250 ms is too short under load. */
  connectAttempt: 3_000,
  discovery: 10_000,
  /** For a request that starts no task. A shorter --task-timeout reduces it, down to `minRequest`. */
  request: 60_000,
  minRequest: 5_000,
  /** The lower bound of `getReducedTimeoutMs`. */
  minReducedRequest: 3_000,
  /** The upper bound for the circuit breaker's liveness request. */
  maxLivenessRequest: 7_000,
  /** The minimum wait for a stream to close after its terminal event. A longer --task-timeout extends it. */
  streamClose: 30_000,
  /** The minimum wait for a cancelled task to end, as in the official suite. A longer --task-timeout extends it. */
  cancel: 90_000,
  /** The minimum wait for a read to reflect a write, when --task-timeout is shorter or has already expired. */
  minConsistency: 5_000,
  /** After which an audit counts a stale read as a violation: the default --task-timeout, for which a run polls. */
  maxReadLag: 300_000,
  /** The minimum timeout of a cleanup request. The latency of a slow server extends it. */
  cleanupStep: 5_000,
  /** Cleanup is aborted after its request timeout and this long without any HTTP response. */
  cleanupInactivityMargin: 2_000,
  /** For a busy object to become deletable. No request can cancel a build. */
  busyResourceDelete: 60_000,
  /** Between the control requests of `outlastsRoundTrips`. */
  controlInterval: 250,
  /** Of control requests, before an event or an HTTP response that is still pending counts as buffered. */
  bufferingThreshold: 5_000,
  /** Of control requests, before a task that goes on after a cancel or past its budget counts as not stopped. */
  stopIgnored: 10_000,
  /** Between a stream's first and last event, above which the network alone does not explain the spread. */
  minEventSpread: 50,
  /** For the first text of a long task. Some servers send only whole messages, so it ends long before the task. */
  firstText: 3_000,
  /** The minimum sleep of an agent or a build script, so that it can be seen running. */
  agentSleep: 2_000,
  /** The sleep of a task that is meant to be stopped, and the upper bound when latency extends `agentSleep`. */
  longTaskSleep: 30_000,
  /** Of a stream that must outlast a write timeout of 30 s. */
  longStream: 36_000,
  /** Before the suite disconnects from a blocking task. */
  disconnect: 300,
  /** After a DELETE, for text that was already in flight to arrive. */
  eventsInFlight: 400,
  /** For a cancel that was rejected, yet carried out, to show. */
  rejectedCancel: 500,
  /** After a session's cancel, within which another task that ends cancelled is attributed to it. */
  cancelSideEffect: 2_000,
  /** For a background task that reads `failed` to change its status. */
  failedStatusChange: 15_000,
  /** Between attempts to page over a listing that is changing, times the number of attempts so far. */
  pagingBackoff: 100,
  /** Between two timestamps that a server takes for one write, beyond the duration of that request. */
  timestampSkew: 5_000,
  /** For a server's clock to advance, where it stamps fractions of a second and where it stamps whole seconds. */
  clockTick: 25,
  wholeSecondTick: 1_100,
  /** The time budget that the suite gives a task to overrun. A whole number of seconds. */
  taskBudget: 1_000,
  /** The same for a task of the matrix, which first writes a file. */
  scenarioBudget: 4_000,
  /** The time budget of a task with a model fault, which bounds the agent's retries. */
  modelFaultBudget: 30_000,
  /** How long an agent is told to sleep under `taskBudget`: far more than the allowed overshoot. */
  overBudgetSleep: 40_000,
  /** Between a turn's timestamp and its response's: allows for queue time and for clock skew. */
  turnTimeSkew: 3_600_000,
  /** Between two timestamps of one history import. */
  importTimeSkew: 2_000,
  /** Between an episode's default `valid_from` and the `written_at` of a record that the same probe wrote. */
  episodeTimeSkew: 86_400_000,
  /** A stream that closes after this long without data suggests a proxy's idle timeout. */
  minProxyIdle: 1_000,
  /** For each step of identifying the MCP fixture at a given URL. */
  fixtureIdentification: 10_000,
  /** npm forwards a Ctrl-C that the terminal has already delivered, so one key press can arrive twice within this. */
  duplicateSignal: 500,
  /** Between redraws of the terminal's status line. */
  redrawInterval: 100,
  /** Between the progress lines of a run whose output is not a terminal. */
  progressLineInterval: 30_000,
  minPollInterval: 25,
  maxPollInterval: 1_000,
  maxLargeBodyPollInterval: 30_000,
  minRetryDelay: 100,
  maxRetryDelay: 5_000,
} as const;

/** The deadlines of the specification, in milliseconds, each with our own tolerance for measuring it. */
export const SPEC_DEADLINES = {
  /** The longest silence of a stream. */
  keepAlive: { limit: 30_000, tolerance: 3_000 },
  /** For the HTTP response to a cancel. The tolerance is measured: the duration of the read before it. */
  cancelResponse: { limit: 1_000 },
  /** `timeout_seconds` is the client's; a timer may fire this much early, and a server's cap is at least `minCap`. */
  timeBudget: { tolerance: 50, minCap: 10_000 },
} as const;

/** The request timeout after a first timeout: several more in a row must fit into one task timeout. */
export function getReducedTimeoutMs(taskTimeoutMs: number): number {
  return Math.max(TIMEOUTS_MS.minReducedRequest, taskTimeoutMs / 5);
}

export function createLimitError(subject: string, limit: number, unit: string): InfrastructureError {
  return new InfrastructureError("limit", `${subject} exceeds the limit of ${limit.toLocaleString("en")} ${unit}`);
}
