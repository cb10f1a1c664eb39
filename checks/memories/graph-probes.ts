import { defineProbe, requireSuccess } from "../support/index.ts";
import { listRecords } from "../support/memories/record-listing.ts";
import { buildHasRecordsPredicate, buildLacksRecordPredicate } from "../support/memories/record-lookup.ts";
import { createIsolatedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import { buildReference, rememberRecord, reviseRecord, tryCreateRecord } from "../support/memories/test-record.ts";
import { fetchGraph } from "./search.ts";

/** Two entities and a fact that links them, in a child memory. Uses notes if the provider has no entities. */
export const entityRelationshipProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const { provider } = rootMemory;
    const root = await createIsolatedMemory(server, rootMemory, "graph");
    const memory = await createIsolatedMemory(server, rootMemory, "people", root);
    const [type, requirementId] = provider.keepsEntities
      ? ["entity", "memories.entity-type"]
      : ["note", "memories.remember"];
    const subjectRecord = await rememberRecord(server, memory, { type, title: "Dana Okoro" }, requirementId);
    const objectRecord = await rememberRecord(server, memory, { type, title: "Quillon Freight" }, requirementId);
    const references = [buildReference("subject", subjectRecord), buildReference("object", objectRecord)];
    const fact = await rememberRecord(
      server,
      memory,
      { title: "She heads its procurement", references },
      "memories.reference-round-trip",
    );
    return {
      provider,
      root,
      memory,
      subject: subjectRecord,
      object: objectRecord,
      fact,
      twoHops: await fetchGraph(
        server,
        memory,
        { around: subjectRecord.id, hops: 2 },
        buildHasRecordsPredicate(subjectRecord, fact, objectRecord),
      ),
      oneHop: await fetchGraph(server, memory, { around: subjectRecord.id, hops: 1 }),
    };
  },
});

/** A note that cites a record in another tree, and an unreferenced record in the root. */
export const extendedGraphProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  changes: { related: entityRelationshipProbe },
  async run(server, { rootMemory, related: { root, memory } }) {
    const otherMemory = await createIsolatedMemory(server, rootMemory, "elsewhere");
    const source = await rememberRecord(server, otherMemory, { content: "The tariff rose." });
    const unreferencedRecord = await rememberRecord(server, root, {
      type: "procedure",
      content: "Ring the gate first.",
    });
    const fields = { type: "note", content: "See the tariff.", references: [buildReference("cites", source)] };
    const citingRecord = await rememberRecord(server, memory, fields, "memories.reference-across-memories");
    return {
      otherMemory,
      source,
      unreferencedRecord,
      citing: citingRecord,
      read: await server.pollUntilFound(citingRecord.path),
    };
  },
});

export const graphReadsProbe = defineProbe({
  reads: { related: entityRelationshipProbe, extended: extendedGraphProbe },
  async run(server, { related: { root, memory, subject, object, fact }, extended: { unreferencedRecord, citing } }) {
    return {
      fromRoot: await fetchGraph(
        server,
        root,
        { limit: 100 },
        buildHasRecordsPredicate(unreferencedRecord, subject, object, fact, citing),
      ),
      fromChild: await fetchGraph(server, memory, {}),
      noHops: await fetchGraph(server, memory, { around: fact.id, hops: 0 }),
      defaultHops: await fetchGraph(server, memory, { around: object.id }),
      facts: await fetchGraph(server, memory, { types: ["fact"] }),
      limited: await fetchGraph(server, memory, { limit: 2 }),
      exactlyFull: await fetchGraph(server, memory, { around: fact.id, hops: 0, limit: 1 }),
    };
  },
});

export const orphanedReferenceProbe = defineProbe({
  changes: { extended: extendedGraphProbe },
  async run(server, { extended: { otherMemory, citing } }) {
    requireSuccess(await server.delete(otherMemory.path), "memories.delete");
    return server.pollUntil(citing.path, (exchange) => !exchange.text.includes(otherMemory.id));
  },
});

export const referenceEdgeCasesProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const memory = await createIsolatedMemory(server, rootMemory, "references");
    const type = rootMemory.provider.keepsEntities ? "entity" : "note";
    const firstEntity = await rememberRecord(server, memory, { type, title: "Ines Varga" });
    const secondEntity = await rememberRecord(server, memory, { type, title: "Tomas Varga" });
    const buildDoubleReference = (rel: string): object => ({
      title: "Doubled",
      references: [buildReference(rel, firstEntity), buildReference(rel, secondEntity)],
    });
    const localReferenceWrite = await tryCreateRecord(server, memory, {
      title: "She rows",
      references: [{ rel: "about", record_id: firstEntity.id }],
    });
    const doubleReferenceRecord = await rememberRecord(
      server,
      memory,
      { ...buildDoubleReference("about"), title: "They sail" },
      "memories.reference-round-trip",
    );
    return {
      memory,
      first: firstEntity,
      second: secondEntity,
      local: localReferenceWrite,
      plain: doubleReferenceRecord,
      duplicateRelationWrites: [
        await tryCreateRecord(server, memory, buildDoubleReference("subject")),
        await tryCreateRecord(server, memory, buildDoubleReference("object")),
      ],
      duplicateRelationRevision: await reviseRecord(server, doubleReferenceRecord, buildDoubleReference("subject")),
      after: await listRecords(server, memory),
    };
  },
});

/** A note that cites a record, which is then forgotten. */
export const forgottenTargetProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const memory = await createIsolatedMemory(server, rootMemory, "cited");
    const target = await rememberRecord(server, memory, { content: "The tariff fell." });
    const fields = { type: "note", content: "See the old tariff.", references: [buildReference("cites", target)] };
    const citingRecord = await rememberRecord(server, memory, fields, "memories.reference-round-trip");
    requireSuccess(
      await fetchGraph(server, memory, {}, buildHasRecordsPredicate(citingRecord, target)),
      "memories.graph",
    );
    requireSuccess(await server.delete(target.path), "memories.forget");
    return {
      target,
      exchange: requireSuccess(
        await fetchGraph(server, memory, { around: citingRecord.id }, buildLacksRecordPredicate(target)),
        "memories.graph",
      ),
    };
  },
});
