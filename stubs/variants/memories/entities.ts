/** A provider that extracts entities from stated facts and links them by writing new record versions (section 10.2). */

import { defineVariant, overrideMethod, overrideProvider, patchMemoryServices } from "../../patches/index.ts";
import {
  buildReference,
  createEmptyRecordData,
  getPrincipal,
  type Memory,
  type RecordReference,
  type RecordVersion,
  type RecordWriter,
} from "../../server/memories/model.ts";
import type { MemoryServices } from "../../server/memories/services.ts";

const CAPITALIZED_WORD = /\b[A-Z]\w+/;

function linkEntities(
  { content, references, store }: MemoryServices,
  memory: Memory,
  id: string,
  writer: RecordWriter,
): void {
  const fact = store.requireRecord(memory, id);
  const findEndpoint = (rel: string): RecordVersion | undefined =>
    fact.head.references
      .filter((candidate) => candidate.rel === rel)
      .map((candidate) => references.findTarget(candidate)?.head)[0];
  const addReference = (from: RecordVersion, newReference: RecordReference): unknown =>
    store.appendVersion(
      store.requireRecord(memory, from.id),
      { references: [...from.references, newReference] },
      writer,
    );

  const [subject, object] = [findEndpoint("subject"), findEndpoint("object")];
  if (subject && object) addReference(subject, buildReference(object, "related_to"));
  const title = content.getText(fact.head).match(CAPITALIZED_WORD)?.[0];
  if (subject || !title || fact.head.references.some(({ rel }) => rel === "about")) return;
  const existingEntity = store
    .listActiveRecords(memory)
    .find((candidate) => candidate.type === "entity" && candidate.title === title);
  const entity =
    existingEntity ?? store.addRecord(memory, "entity", { ...createEmptyRecordData(), title }, writer).head;
  addReference(fact.head, buildReference(entity, "about"));
}

export default [
  defineVariant(
    "memory-provider-relates-entities",
    overrideProvider({ graph: { entities: "derived" } }),
    patchMemoryServices((memories) =>
      overrideMethod("memories.records", "rememberRecord", (original, actor, memory, request) => {
        const result = original(actor, memory, request);
        if (request.type === "fact" && memories.providers.supportsFeature(memory, "entities"))
          linkEntities(
            memories,
            memory,
            result.id,
            memories.providers.buildProviderWriter(memory, getPrincipal(actor)),
          );
        return result;
      }),
    ),
    // Entities rank first, because an entity is the best match for its own name.
    overrideMethod("memories.recall", "rankHits", (original, hits, limit) =>
      original(
        hits.toSorted((a, b) => Number(b.record.type === "entity") - Number(a.record.type === "entity")),
        limit,
      ),
    ),
  ),
];
