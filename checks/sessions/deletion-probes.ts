import { outlastsRoundTrips } from "../../src/driver/round-trips.ts";
import { CANCEL_RESPONSE_ROUTE } from "../../src/traffic/response-snapshots.ts";
import { singleFileSessionProbe, writtenFilesProbe } from "../support/files/probes.ts";
import { parseCreatedHarness, tryCreateHarness } from "../support/harnesses/test-harness.ts";
import { UNREACHABLE_MCP_URL } from "../support/harnesses/write-probes.ts";
import {
  createNonce,
  defineProbe,
  type Exchange,
  encodePath,
  hasTerminalStatus,
  isFailedWithoutError,
  markOptional,
  requireSuccess,
  type TargetClient,
  TIMEOUTS_MS,
} from "../support/index.ts";
import { LONG_TASK_STEPS, MEDIUM_TASK_STEPS, runWithLongTask } from "../support/long-task.ts";
import { pollUntilLinkDead, publishShare, sendShareLinkWrite } from "../support/sessions/share.ts";
import { republishedShareProbe } from "./sharing-probes.ts";

interface SessionDeletion {
  exchange: Exchange;
  /** DELETE /v1/traces/{id}, sent only if DELETE /v1/sessions/{id} was rejected. */
  legacyExchange?: Exchange;
}

async function deleteSession(server: TargetClient, id: string): Promise<SessionDeletion> {
  const exchange = await server.delete(encodePath`/v1/sessions/${id}`);
  return exchange.ok ? { exchange } : { exchange, legacyExchange: await server.delete(encodePath`/v1/traces/${id}`) };
}

/** Returns the exchange that deleted the session, or blocks the check if neither path succeeded. */
export function requireDeletion({ exchange, legacyExchange }: SessionDeletion): Exchange {
  return legacyExchange?.ok ? legacyExchange : requireSuccess(exchange, "sessions.delete");
}

export const sessionDeletionProbe = defineProbe({
  deletes: { session: singleFileSessionProbe },
  async run(server, { session }) {
    const route = encodePath`/v1/sessions/${session.task.sessionId}`;
    const outcome = await deleteSession(server, session.task.sessionId);
    return { ...outcome, session, after: await server.pollUntilNotFound(route) };
  },
});

export const linkAfterDeletionProbe = defineProbe({
  reads: { share: republishedShareProbe, deletion: sessionDeletionProbe },
  run(server, { share, deletion }) {
    requireDeletion(deletion);
    return pollUntilLinkDead(server, share.link);
  },
});

export const legacyPathDeletionProbe = defineProbe({
  deletes: { session: writtenFilesProbe },
  async run(server, { session }) {
    const id = session.task.sessionId;
    const exchange = await server.delete(encodePath`/v1/traces/${id}`);
    return {
      exchange,
      session,
      after: exchange.ok ? await server.pollUntilNotFound(encodePath`/v1/sessions/${id}`) : undefined,
    };
  },
});

/** A harness with fake credentials. Its MCP server is disabled and has a reserved host name, so it is never called. */
const harnessWithSecretsProbe = defineProbe({
  notApplicableIf: ({ capabilities }) =>
    !(capabilities.has("harness_management") && capabilities.has("session_sharing")) &&
    "the capabilities harness_management and session_sharing are both required to share a harness with a test secret",
  async run(server) {
    const secrets = { auth: createNonce(), header: createNonce() };
    const mcpServer = {
      name: "planted",
      url: UNREACHABLE_MCP_URL,
      enabled: false,
      auth: secrets.auth,
      headers: { "X-Api-Key": secrets.header },
    };
    const createExchange = await tryCreateHarness(server, "secrets", { mcp_servers: [mcpServer] });
    return createExchange.ok ? { id: parseCreatedHarness(server, createExchange).id, secrets } : undefined;
  },
});

/** Whether the run has sent a cancel, and the HTTP response to each accepted one had a terminal status. */
function hasCancelledPromptly(server: TargetClient): boolean {
  const cancels = server.getExchanges().filter(({ ok, route }) => ok && route === CANCEL_RESPONSE_ROUTE);
  return cancels.some((cancel) => cancel.getField("status").value === "cancelled") && cancels.every(hasTerminalStatus);
}

/** Starts a long task, on that harness if created. While it runs: shares, cancels through the link, and deletes. */
export const busySessionProbe = defineProbe({
  bypassQueue: true,
  taskCount: 1,
  reads: { harness: markOptional(harnessWithSecretsProbe) },
  run: (server, { harness }) =>
    runWithLongTask(
      async (steps) => {
        const metadata = harness && { harness_id: harness.id };
        const handle = await server.startTask({ stream: true, steps, metadata });
        const share = server.target.capabilities.has("session_sharing")
          ? await publishShare(server, handle.sessionId)
          : undefined;
        const cancelExchange = share?.link && (await sendShareLinkWrite(server, share.link, "POST", "/cancel", {}));
        // A cancel may take effect after its HTTP response.
        const effectTimeoutMs = cancelExchange?.ok ? TIMEOUTS_MS.minConsistency : 0;
        const responseRead = await server.pollWithTimeout(
          effectTimeoutMs,
          encodePath`/v1/responses/${handle.id}`,
          hasTerminalStatus,
        );
        const wasRunning = handle.isRunning && (!hasTerminalStatus(responseRead) || isFailedWithoutError(responseRead));
        const outcome = await deleteSession(server, handle.sessionId);
        const isDeleted = outcome.exchange.ok || outcome.legacyExchange?.ok;
        const terminalTaskPromise = handle.waitForCancellation((timeoutMs) =>
          handle.waitForTerminalStatus(isDeleted ? timeoutMs : 0),
        );
        const outlastedDeletion = await outlastsRoundTrips(server, terminalTaskPromise, TIMEOUTS_MS.bufferingThreshold);
        const task = await terminalTaskPromise;
        const ids = { id: handle.id, sessionId: handle.sessionId };
        return {
          ids,
          secrets: harness?.secrets,
          share,
          cancel: cancelExchange,
          read: responseRead,
          wasRunning,
          outlastedDeletion,
          deletion: outcome,
          task,
        };
      },
      ({ task, outlastedDeletion }) => task.status === "completed" && !outlastedDeletion,
      // A slow cancellation needs a long task to take effect in. Otherwise length only delays an ignored deletion.
      hasCancelledPromptly(server) ? MEDIUM_TASK_STEPS : LONG_TASK_STEPS,
    ),
});
