import { type TargetClient, TIMEOUTS_MS } from "./index.ts";

/** The longest sequence of requests that a probe sends during one sleep, with a margin. */
const ROUND_TRIPS_PER_SLEEP = 8;

/** A shell command that sleeps while a probe sends requests. Its duration grows with the slowest GET so far. */
export function buildSleepCommand(server: TargetClient): string {
  const maxRoundTripMs = server
    .getExchanges()
    .filter(({ request, stream, status }) => request.method === "GET" && !stream && status > 0)
    .reduce((maxMs, { request, headersReceivedAt }) => Math.max(maxMs, headersReceivedAt - request.sentAt), 0);
  const maxSleepMs = Math.min(TIMEOUTS_MS.longTaskSleep, server.taskTimeoutMs / 4);
  const sleepMs = Math.max(TIMEOUTS_MS.agentSleep, Math.min(maxSleepMs, ROUND_TRIPS_PER_SLEEP * maxRoundTripMs));
  return `sleep ${Math.ceil(sleepMs / 1000)}`;
}
