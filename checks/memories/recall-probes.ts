import { createNonce, defineProbe, type Exchange } from "../support/index.ts";
import type { Signal } from "../support/memories/providers.ts";
import { listRecords } from "../support/memories/record-listing.ts";
import { buildHasRecordsPredicate } from "../support/memories/record-lookup.ts";
import { createIsolatedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import { rememberRecord } from "../support/memories/test-record.ts";
import { isSubtreeCapped } from "./recall-assertions.ts";
import {
  buildEqualsFilter,
  buildRecallQuery,
  buildSearchableRecord,
  findRecallSignal,
  RECALL_QUERIES,
  recallRecords,
  requireSignal,
  SEARCH_TOPIC,
} from "./search.ts";

/** A root, its child and its grandchild, and the child's sibling, each with a record on the same topic. */
export const recallTreeProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const signal = requireSignal(rootMemory.provider, ["query", "text", "filters"]);
    const root = await createIsolatedMemory(server, rootMemory, "root");
    const child = await createIsolatedMemory(server, rootMemory, "child", root);
    const sibling = await createIsolatedMemory(server, rootMemory, "sibling", root);
    const grandchild = await createIsolatedMemory(server, rootMemory, "grandchild", child);
    const inRoot = await rememberRecord(server, root, buildSearchableRecord("every year"));
    const inChild = await rememberRecord(server, child, buildSearchableRecord("in March"));
    const inSibling = await rememberRecord(server, sibling, buildSearchableRecord("in writing"));
    const inGrandchild = await rememberRecord(server, grandchild, buildSearchableRecord("in Leeds"));
    const recallQuery = RECALL_QUERIES[signal];
    const hasAllRecords = buildHasRecordsPredicate(inRoot, inChild, inSibling, inGrandchild);
    return {
      signal,
      root,
      child,
      sibling,
      inRoot,
      inChild,
      inSibling,
      inGrandchild,
      fromRoot: await recallRecords(
        server,
        root,
        recallQuery,
        (exchange) => hasAllRecords(exchange) || isSubtreeCapped(exchange),
      ),
      fromChild: await recallRecords(server, child, recallQuery, buildHasRecordsPredicate(inChild)),
      depthZero: await recallRecords(server, root, { ...recallQuery, depth: 0 }),
      depthOne: await recallRecords(server, root, { ...recallQuery, depth: 1 }),
      listed: await listRecords(server, child, { until: buildHasRecordsPredicate(inChild) }),
    };
  },
});

/** Three records that differ in text, type and attributes, and one recall per signal. */
export const recallSignalsProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const { provider } = rootMemory;
    const memory = await createIsolatedMemory(server, rootMemory, "signals");
    const goldTierRecord = await rememberRecord(server, memory, buildSearchableRecord("in March", { tier: "gold" }));
    const noteRecord = await rememberRecord(server, memory, {
      ...buildSearchableRecord("by post", { tier: "silver" }),
      type: "note",
      title: "Heliotrope",
    });
    const attributes = { account: "office", tier: "gold" };
    const offTopicRecord = await rememberRecord(server, memory, {
      content: "The ferns need water on Fridays.",
      attributes,
    });
    const recallBySignal = (signal: Signal): Promise<Exchange> => {
      const expectedRecords = signal === "query" ? [goldTierRecord] : [goldTierRecord, noteRecord];
      return recallRecords(
        server,
        memory,
        RECALL_QUERIES[signal],
        buildHasRecordsPredicate(...(provider.signals.includes(signal) ? expectedRecords : [])),
      );
    };
    const recallsBySignal = {
      query: await recallBySignal("query"),
      text: await recallBySignal("text"),
      filters: await recallBySignal("filters"),
    };
    return {
      memory,
      provider,
      goldTierRecord,
      note: noteRecord,
      offTopicRecord,
      recallsBySignal,
      withoutSignal: await server.post(`${memory.path}/recall`, {}),
    };
  },
});

export const textRecallProbe = defineProbe({
  reads: { signalRecalls: recallSignalsProbe },
  async run(server, { signalRecalls: { memory, provider, note } }) {
    requireSignal(provider, ["text"]);
    return {
      byTitle: await recallRecords(server, memory, { text: "Heliotrope" }, buildHasRecordsPredicate(note)),
      withoutMatch: await recallRecords(server, memory, { text: createNonce() }),
    };
  },
});

export const filteredRecallProbe = defineProbe({
  reads: { signalRecalls: recallSignalsProbe },
  async run(server, { signalRecalls: { memory, provider, offTopicRecord } }) {
    requireSignal(provider, ["filters"]);
    const goldTierFilter = buildEqualsFilter("attributes.tier", "gold");
    const orFilter = { or: [buildEqualsFilter("type", "note"), buildEqualsFilter("attributes.account", "office")] };
    const recallSignal = findRecallSignal(provider, ["text", "query"]);
    return {
      byTier: await recallRecords(
        server,
        memory,
        { filters: goldTierFilter },
        buildHasRecordsPredicate(offTopicRecord),
      ),
      byType: await recallRecords(server, memory, { filters: buildEqualsFilter("type", "note") }),
      both: await recallRecords(server, memory, {
        filters: { and: [buildEqualsFilter("attributes.account", SEARCH_TOPIC), goldTierFilter] },
      }),
      either: await recallRecords(server, memory, { filters: orFilter }),
      fused: recallSignal && {
        recallSignal,
        exchange: await recallRecords(server, memory, { ...RECALL_QUERIES[recallSignal], filters: goldTierFilter }),
      },
    };
  },
});

export const recallTypesAndLimitProbe = defineProbe({
  reads: { signalRecalls: recallSignalsProbe },
  async run(server, { signalRecalls: { memory, provider, note } }) {
    requireSignal(provider);
    const recallQuery = buildRecallQuery(provider);
    return {
      notes: await recallRecords(server, memory, { ...recallQuery, types: ["note"] }, buildHasRecordsPredicate(note)),
      limitOne: await recallRecords(server, memory, { ...recallQuery, limit: 1 }),
    };
  },
});

export const subtreeTypesAndLimitProbe = defineProbe({
  reads: { tree: recallTreeProbe },
  run: async (server, { tree: { root, signal } }) => ({
    notes: await recallRecords(server, root, { ...RECALL_QUERIES[signal], types: ["note"] }),
    limitOne: await recallRecords(server, root, { ...RECALL_QUERIES[signal], limit: 1 }),
  }),
});
