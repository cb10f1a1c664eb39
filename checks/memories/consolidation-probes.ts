import {
  defineProbe,
  type Exchange,
  encodePath,
  INVALID_BODY_STATUSES,
  requireId,
  type TargetClient,
  throwInconclusive,
  throwNotApplicable,
} from "../support/index.ts";
import type { Provider } from "../support/memories/providers.ts";
import { listRecordsAfterIndexing } from "../support/memories/record-listing.ts";
import { getRecords } from "../support/memories/record-lookup.ts";
import { createIsolatedMemory, rootMemoryProbe, type TestMemory } from "../support/memories/test-memory.ts";
import { isUnfinished, observedRecordsProbe } from "./observe-probes.ts";

interface ConsolidationRun {
  id: string;
  path: string;
  started: Exchange;
}

function getConsolidationMode(provider: Provider): unknown {
  return provider.document.getField("consolidate").value;
}

function parseConsolidationRun(memory: TestMemory, started: Exchange): ConsolidationRun {
  const id = requireId(started, "memories.consolidation-start");
  return { id, path: memory.path + encodePath`/consolidations/${id}`, started };
}

function startConsolidation(server: TargetClient, memory: TestMemory, tokenBudget: number): Promise<Exchange> {
  return server.post(`${memory.path}/consolidations`, { budget: { limit: tokenBudget, unit: "tokens" } });
}

async function waitForConsolidation(
  server: TargetClient,
  memory: TestMemory,
  started: Exchange,
): Promise<ConsolidationRun & { finalRunRead: Exchange }> {
  const consolidationRun = parseConsolidationRun(memory, started);
  const finalRunRead = await server.pollWithTimeout(
    server.taskTimeoutMs,
    consolidationRun.path,
    (exchange) => !isUnfinished(exchange),
  );
  if (isUnfinished(finalRunRead))
    throwInconclusive("a consolidation did not finish before the timeout. Raise --task-timeout", finalRunRead);
  return { ...consolidationRun, finalRunRead };
}

/** Two consolidations of the observed episodes: one with a 1-token budget, unless rejected, and one with 20,000. */
export const consolidationRunsProbe = defineProbe({
  changes: { observed: observedRecordsProbe },
  async run(server, { observed: { memory, provider } }) {
    if (getConsolidationMode(provider) !== "runs")
      throwNotApplicable("the memory provider does not expose consolidation runs");
    const minimalBudgetStart = await startConsolidation(server, memory, 1);
    const minimalBudgetRun = INVALID_BODY_STATUSES.includes(minimalBudgetStart.status)
      ? undefined
      : await waitForConsolidation(server, memory, minimalBudgetStart);
    const recordsBefore = await listRecordsAfterIndexing(server, memory);
    const consolidationRun = await waitForConsolidation(
      server,
      memory,
      await startConsolidation(server, memory, 20_000),
    );
    return {
      memory,
      provider,
      minimalBudgetRun,
      before: recordsBefore,
      run: consolidationRun,
      runs: await server.get(`${memory.path}/consolidations`),
      changes: await server.get(`${consolidationRun.path}/changes`),
      after: await listRecordsAfterIndexing(server, memory),
    };
  },
});

export const revertConsolidationProbe = defineProbe({
  changes: { consolidated: consolidationRunsProbe },
  async run(server, { consolidated: { memory, provider, before, run, changes } }) {
    const changedIds = getRecords(changes).flatMap((record) => record.getField("id").string ?? []);
    if (changedIds.length === 0)
      throwNotApplicable("the consolidation changed no records, so there is nothing to revert");
    const preexistingIds = changedIds.filter((id) => before.getField("data").findItem("id", id).isPresent);
    const createdIds = changedIds.filter((id) => !preexistingIds.includes(id));
    const exchange = await server.post(`${run.path}/revert`);
    const recordsAfter = await listRecordsAfterIndexing(
      server,
      memory,
      (listed) => !exchange.ok || createdIds.every((id) => !listed.getField("data").findItem("id", id).isPresent),
    );
    const sampledIds =
      provider.keepsVersions && exchange.ok ? [...preexistingIds.slice(0, 1), ...createdIds.slice(0, 1)] : [];
    const histories = [];
    for (const id of sampledIds)
      histories.push({ id, history: await server.get(memory.path + encodePath`/records/${id}/history`) });
    return { exchange, earlier: preexistingIds, created: createdIds, after: recordsAfter, histories };
  },
});

/** Moves and deletes a memory during its consolidation. The memory is empty, so no model has input to read. */
export const busyMemoryProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const mode = getConsolidationMode(rootMemory.provider);
    if (mode !== "runs" && mode !== "trigger")
      throwNotApplicable("the memory provider's `consolidate` field is neither 'runs' nor 'trigger'");
    const memory = await createIsolatedMemory(server, rootMemory, "busy");
    const destination = await createIsolatedMemory(server, rootMemory, "destination");
    const startExchange = await server.post(`${memory.path}/consolidations`, {});
    if (mode === "trigger") return { mode, started: startExchange };
    const consolidationRun = parseConsolidationRun(memory, startExchange);
    const isRunning = (exchange: Exchange): boolean => exchange.getField("status").value === "running";
    const dequeuedRun = await server.pollWithTimeout(
      server.taskTimeoutMs,
      consolidationRun.path,
      (exchange) => exchange.getField("status").value !== "queued",
    );
    if (!isRunning(dequeuedRun)) return { mode, started: startExchange };
    const moveExchange = await server.put(memory.path, { parent_id: destination.id });
    if (!isRunning(await server.get(consolidationRun.path))) return { mode, started: startExchange };
    const deleteExchange = await server.delete(memory.path);
    const readAfterDelete = await server.get(memory.path);
    // Cleanup cannot delete the memory until the consolidation finishes.
    await server.pollWithTimeout(server.taskTimeoutMs, consolidationRun.path, (exchange) => !isUnfinished(exchange));
    return {
      mode,
      started: startExchange,
      during: { moved: moveExchange, deleted: deleteExchange, after: readAfterDelete, destination },
    };
  },
});
