import { defineProbe, type Exchange, requireSuccess, type TargetClient, throwNotApplicable } from "../support/index.ts";
import type { Provider } from "../support/memories/providers.ts";
import {
  buildHasRecordsPredicate,
  buildLacksRecordPredicate,
  getReferenceTargets,
  hasReferenceTo,
} from "../support/memories/record-lookup.ts";
import { createIsolatedMemory, rootMemoryProbe, type TestMemory } from "../support/memories/test-memory.ts";
import {
  buildReference,
  fetchRecordHistory,
  rememberRecord,
  reviseRecord,
  type TestRecord,
  tryCreateRecord,
} from "../support/memories/test-record.ts";
import { buildRecallQuery, buildSearchableRecord, findRecallSignal, recallRecords } from "./search.ts";

const [PREVIOUS_YEAR, JANUARY, MARCH, JUNE] = [
  "2023-01-01T00:00:00Z",
  "2024-01-01T00:00:00Z",
  "2024-03-01T00:00:00Z",
  "2024-06-01T00:00:00Z",
] as const;

export { JANUARY, JUNE, MARCH };

export function rememberSubject(
  server: TargetClient,
  memory: TestMemory,
  provider: Provider,
  title: string,
): Promise<TestRecord> {
  return rememberRecord(server, memory, { type: provider.keepsEntities ? "entity" : "note", title });
}

/** Builds a fact about `subject`. Defaults to predicate "home_city" with `holds: "one"`. */
export function buildFact(
  subject: TestRecord,
  value: string,
  validFrom: string | undefined,
  attributes: object = {},
): object {
  return {
    title: `It is ${value}`,
    attributes: { predicate: "home_city", value, holds: "one", ...attributes },
    references: [buildReference("subject", subject)],
    time: { valid_from: validFrom },
  };
}

export const holdsMemoryProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    if (!rootMemory.provider.supportsHolds)
      throwNotApplicable("the memory provider does not declare the `holds` feature in GET /v1/memories/providers");
    return { provider: rootMemory.provider, memory: await createIsolatedMemory(server, rootMemory, "holds") };
  },
});

/** Five home_city facts about one subject, written out of valid_from order. */
export const factSequenceProbe = defineProbe({
  changes: { holdsMemory: holdsMemoryProbe },
  async run(server, { holdsMemory: { memory, provider } }) {
    const subject = await rememberSubject(server, memory, provider, "Caroline Adeyemi");
    const rememberHomeCity = (city: string, validFrom: string): Promise<TestRecord> =>
      rememberRecord(server, memory, buildFact(subject, city, validFrom));
    const firstFact = await rememberHomeCity("Chicago", JANUARY);
    const secondFact = await rememberHomeCity("Denver", JUNE);
    const firstEnded = await server.get(firstFact.path);
    const history = await fetchRecordHistory(server, provider, firstFact);
    const conflictingFact = await rememberHomeCity("Austin", JUNE);
    const earliestFact = await rememberHomeCity("Boston", PREVIOUS_YEAR);
    const intermediateFact = await rememberHomeCity("Tulsa", MARCH);
    return {
      first: firstFact,
      second: secondFact,
      conflictingFact,
      earliest: earliestFact,
      intermediateFact,
      firstEnded,
      history,
      firstFinal: await server.get(firstFact.path),
      secondFinal: await server.get(secondFact.path),
      conflictingFinal: await server.get(conflictingFact.path),
    };
  },
});

/** A fact, then facts that each miss one condition for ending it. */
export const nonEndingFactsProbe = defineProbe({
  changes: { holdsMemory: holdsMemoryProbe },
  async run(server, { holdsMemory: { memory, provider } }) {
    const subject = await rememberSubject(server, memory, provider, "Melanie Roth");
    const otherSubject = await rememberSubject(server, memory, provider, "Jonas Roth");
    const rememberFact = (fields: object): Promise<TestRecord> => rememberRecord(server, memory, fields);
    const baseFact = await rememberFact(buildFact(subject, "Lyon", JANUARY));
    const multiValueFact = await rememberFact(
      buildFact(subject, "a cat", JANUARY, { predicate: "pets", holds: "many" }),
    );
    const forgottenFact = await rememberFact(buildFact(otherSubject, "Oslo", MARCH));
    await server.delete(forgottenFact.path);
    const unrelatedFacts = [
      await rememberFact(buildFact(subject, "a dog", MARCH, { predicate: "pets" })),
      await rememberFact(buildFact(subject, "Nice", MARCH, { holds: "many" })),
      await rememberFact(buildFact(subject, "Metz", JANUARY, { holds: undefined })),
    ];
    // Only a fact ends another. A server may reject this note for its subject reference.
    await tryCreateRecord(server, memory, { ...buildFact(subject, "Dijon", MARCH), type: "note" });
    const datedFact = await rememberFact(buildFact(otherSubject, "Bergen", undefined, { stated_at: JUNE }));
    const untouchedFactReads = [await server.get(baseFact.path), await server.get(multiValueFact.path)];
    const repeatedFacts = [
      await rememberFact(buildFact(subject, "Lyon", JUNE)),
      await rememberFact(buildFact(subject, "Lyon", JANUARY)),
    ];
    return {
      unrelated: [forgottenFact, ...unrelatedFacts, datedFact],
      untouched: untouchedFactReads,
      datedFact,
      repeats: repeatedFacts,
      repeated: await server.get(baseFact.path),
    };
  },
});

/** Two facts, the second written as contradicting the first. */
export const contradictionProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const { provider } = rootMemory;
    const memory = await createIsolatedMemory(server, rootMemory, "disagreement");
    const firstRecord = await rememberRecord(server, memory, buildSearchableRecord("in March"));
    const secondRecord = await rememberRecord(server, memory, {
      ...buildSearchableRecord("in June"),
      references: [buildReference("contradicts", firstRecord)],
    });
    if (!getReferenceTargets(secondRecord.written, "contradicts").getItems().length)
      throwNotApplicable("the server did not store the record's reference with `rel: contradicts`");
    const isLinked = (exchange: Exchange): boolean =>
      !exchange.ok || hasReferenceTo(exchange, "contradicts", secondRecord);
    const firstRead = await server.pollUntil(firstRecord.path, isLinked);
    // Without `types`, a provider-derived entity could take the single result slot.
    const question = { ...buildRecallQuery(provider), types: ["fact"], limit: 1 };
    const recallExchange =
      findRecallSignal(provider) &&
      (await recallRecords(server, memory, question, buildHasRecordsPredicate(firstRecord, secondRecord)));
    return { memory, provider, first: firstRecord, second: secondRecord, firstRead, recalled: recallExchange };
  },
});

/** Recalls both facts as ranked results, then links two new facts and removes the link from one end. */
export const removedContradictionProbe = defineProbe({
  reads: { contradiction: contradictionProbe },
  async run(server, { contradiction: { memory, provider, first, second } }) {
    const recalled =
      findRecallSignal(provider) &&
      (await recallRecords(server, memory, buildRecallQuery(provider), buildHasRecordsPredicate(first, second)));
    const otherMemory = await createIsolatedMemory(server, { provider }, "settled");
    const target = await rememberRecord(server, otherMemory, { content: "The gate is red." });
    const references = [buildReference("contradicts", target)];
    const source = await rememberRecord(server, otherMemory, { content: "The gate is blue.", references });
    await server.pollUntil(target.path, (read) => !read.ok || hasReferenceTo(read, "contradicts", source), "residual");
    const revised = await reviseRecord(server, source, { references: [] });
    const isRemoved = revised.ok && !hasReferenceTo(revised, "contradicts", target);
    const targetRead = isRemoved
      ? await server.pollUntil(target.path, (read) => !hasReferenceTo(read, "contradicts", source))
      : undefined;
    return { recalled, source, targetRead };
  },
});

/** Revises the first fact so that it no longer matches the topic, contradicts it again, then forgets it. */
export const revisedContradictionProbe = defineProbe({
  changes: { contradiction: contradictionProbe },
  async run(server, { contradiction: { memory, provider, first, second } }) {
    const reviseExchange = await reviseRecord(server, first, {
      content: "The ferns need water.",
      attributes: { account: "office" },
    });
    const secondRead = await server.get(second.path);
    const thirdRecord = await rememberRecord(server, memory, {
      ...buildSearchableRecord("in May"),
      references: [buildReference("contradicts", first)],
    });
    if (!findRecallSignal(provider)) return { revised: reviseExchange, secondRead };
    const recallExchange = await recallRecords(
      server,
      memory,
      buildRecallQuery(provider),
      buildHasRecordsPredicate(second, thirdRecord),
    );
    requireSuccess(await server.delete(first.path), "memories.forget");
    return {
      revised: reviseExchange,
      secondRead,
      recalled: recallExchange,
      recallAfterForget: await recallRecords(
        server,
        memory,
        buildRecallQuery(provider),
        buildLacksRecordPredicate(first),
      ),
    };
  },
});
