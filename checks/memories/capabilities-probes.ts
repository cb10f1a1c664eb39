import { defineProbe, type Exchange, type TargetClient, throwNotApplicable } from "../support/index.ts";
import {
  hasPrimeAndHolds,
  type Provider,
  parseProviders,
  providerListProbe,
  RECALL_SIGNALS,
} from "../support/memories/providers.ts";
import { buildHasRecordsPredicate } from "../support/memories/record-lookup.ts";
import {
  createIsolatedMemory,
  parseCreatedMemory,
  rootMemoryProbe,
  type TestMemory,
  tryCreateMemory,
} from "../support/memories/test-memory.ts";
import { eraseRecords, rememberRecord, reviseRecord, tryCreateRecord } from "../support/memories/test-record.ts";
import { buildFact, JANUARY, JUNE, rememberSubject } from "./facts-probes.ts";
import { isDegraded } from "./recall-assertions.ts";
import { buildSearchableRecord, RECALL_QUERIES, recallRecords, SEARCH_TOPIC } from "./search.ts";

const MAX_PROVIDER_COUNT = 4;

/** Sends a request for each operation that the capability document declares unsupported. */
async function sendUnsupportedRequests(
  server: TargetClient,
  memory: TestMemory,
  { document }: Provider,
): Promise<Exchange[]> {
  const queries = document.getField("queries");
  const unsupportedRequests = [
    queries.getField("named").value === false && {
      method: "PUT",
      subpath: "queries/renewals",
      json: { body: SEARCH_TOPIC },
    },
    !queries.getField("free").value && { method: "POST", subpath: "query", json: { statement: SEARCH_TOPIC } },
    document.getField("consolidate").value === false && { method: "POST", subpath: "consolidations", json: {} },
  ].filter((call) => call !== false);
  const exchanges: Exchange[] = [];
  for (const { subpath, ...call } of unsupportedRequests)
    exchanges.push(await server.send({ ...call, path: `${memory.path}/${subpath}` }));
  return exchanges;
}

/** Writes two standing facts. A provider that declares `holds` would end the first. */
async function writeSuccessiveFacts(
  server: TargetClient,
  memory: TestMemory,
  provider: Provider,
): Promise<{ second: Exchange; first: Exchange }> {
  const subject = await rememberSubject(server, memory, provider, "Caroline Adeyemi");
  const firstFact = await rememberRecord(server, memory, buildFact(subject, "Chicago", JANUARY, { standing: true }));
  const secondFact = await rememberRecord(server, memory, buildFact(subject, "Denver", JUNE, { standing: true }));
  return { second: secondFact.written, first: await server.get(firstFact.path) };
}

/** For each provider that accepts a memory, requests the features that its capability document does not declare. */
export const undeclaredFeaturesProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, listed: providerListProbe },
  async run(server, { listed }) {
    const hasFacts = hasPrimeAndHolds(server.target);
    const providerResults = [];
    for (const provider of parseProviders(listed).slice(0, MAX_PROVIDER_COUNT)) {
      const createExchange = await tryCreateMemory(server, "gaps", { provider: provider.id });
      if (!createExchange.ok) continue;
      const memory = parseCreatedMemory(server, createExchange);
      const recalls = [];
      for (const signal of RECALL_SIGNALS.filter((candidate) => !provider.signals.includes(candidate))) {
        recalls.push({ signal, exchange: await recallRecords(server, memory, RECALL_QUERIES[signal]) });
      }
      const lacksEntities = provider.document.getField("graph.entities").value === "none";
      providerResults.push({
        provider,
        recalls,
        unsupportedExchanges: await sendUnsupportedRequests(server, memory, provider),
        entity: lacksEntities
          ? await tryCreateRecord(server, memory, { type: "entity", title: "Dana Okoro" })
          : undefined,
        factsWithoutHolds:
          hasFacts && !provider.supportsHolds ? await writeSuccessiveFacts(server, memory, provider) : undefined,
        unsupportedPrime: hasFacts && !provider.supportsPrime ? await server.get(`${memory.path}/prime`) : undefined,
      });
    }
    return providerResults;
  },
});

/** A recall with a signal that the memory's provider supports and its child's provider does not. */
export const mixedProviderRecallProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, listed: providerListProbe },
  async run(server, { rootMemory, listed }) {
    for (const otherProvider of parseProviders(listed).slice(0, MAX_PROVIDER_COUNT)) {
      const signal = rootMemory.provider.signals.find((candidate) => !otherProvider.signals.includes(candidate));
      if (!signal) continue;
      const parent = await createIsolatedMemory(server, rootMemory, "mixed");
      const createExchange = await tryCreateMemory(server, "lesser", {
        provider: otherProvider.id,
        parent_id: parent.id,
      });
      if (!createExchange.ok || createExchange.getField("provider").value !== otherProvider.id) continue;
      const record = await rememberRecord(
        server,
        parseCreatedMemory(server, createExchange),
        buildSearchableRecord("in March"),
      );
      const isSettled = (exchange: Exchange): boolean =>
        isDegraded(exchange) || buildHasRecordsPredicate(record)(exchange);
      return { signal, record, exchange: await recallRecords(server, parent, RECALL_QUERIES[signal], isSettled) };
    }
    return throwNotApplicable(
      "POST /v1/memories could not create a child memory on a provider that has fewer recall.signals than the parent's provider",
    );
  },
});

/** Revises and erases a record, each only if the capability document declares that operation. */
export const declaredOperationsProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const { document } = rootMemory.provider;
    const declaresRevise = ["native", "emulated"].includes(document.getField("revise").string ?? "");
    const declaresErase = document.getField("erase.unreachable").value === "reported";
    if (!declaresRevise && !declaresErase) throwNotApplicable("the memory provider declares neither revise nor erase");
    const memory = await createIsolatedMemory(server, rootMemory, "declared");
    const record = await rememberRecord(server, memory, { content: "The gate is red." });
    return {
      revised: declaresRevise ? await reviseRecord(server, record, { content: "The gate is blue." }) : undefined,
      erased: declaresErase ? await eraseRecords(server, memory, record.id) : undefined,
    };
  },
});
