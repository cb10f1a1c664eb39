import { defineProbe, type Exchange } from "../support/index.ts";
import { requireSupported } from "../support/memories/record-assertions.ts";
import { listRecords } from "../support/memories/record-listing.ts";
import { buildHasRecordsPredicate } from "../support/memories/record-lookup.ts";
import { createIsolatedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import { parseCreatedRecord, rememberRecord, tryCreateRecord } from "../support/memories/test-record.ts";
import { buildRecallQuery, buildSearchableRecord, fetchGraph, recallRecords } from "./search.ts";

export const PART_TEXTS = ["First the quay.", "Then the crane.", "At last the barge."];
export const PARTS_WITH_ROLES = [
  { type: "text", role: "user", name: "Caroline", text: "Is the crane free?" },
  { type: "text", role: "assistant", text: "From noon." },
];
export const EXTENSION_PART = { type: "x.uhp-conformance.position", berth: 7, marks: { side: "north" } };
const MALFORMED_PARTS = [
  { type: "hologram" },
  { type: "text" },
  { type: "file", file: {} },
  { ...PARTS_WITH_ROLES[1], role: "oracle" },
];

export const multipartRecordsProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const memory = await createIsolatedMemory(server, rootMemory, "parts");
    const tryCreateNote = (content: object[]): Promise<Exchange> =>
      tryCreateRecord(server, memory, { type: "note", content });
    const content = PART_TEXTS.map((text) => ({ type: "text", text }));
    const orderedPartsRecord = await rememberRecord(
      server,
      memory,
      { type: "note", content },
      "memories.content-order",
    );
    const malformedWrites: Exchange[] = [];
    for (const part of MALFORMED_PARTS) malformedWrites.push(await tryCreateNote([part]));
    return { memory, provider: rootMemory.provider, ordered: orderedPartsRecord, malformed: malformedWrites };
  },
});

/** Content parts that a server must store and return, but need not interpret. */
export const opaquePartsProbe = defineProbe({
  changes: { multipart: multipartRecordsProbe },
  async run(server, { multipart: { memory, ordered } }) {
    const writeAndReadRecord = async (content: object[], requirementId: string): Promise<Exchange> => {
      const record = await rememberRecord(server, memory, { type: "note", content }, requirementId);
      return server.pollUntilFound(record.path);
    };
    return {
      withRoles: await writeAndReadRecord(PARTS_WITH_ROLES, "memories.part-role"),
      extended: await writeAndReadRecord(
        [{ type: "text", text: "Moored." }, EXTENSION_PART],
        "memories.extension-part-carried",
      ),
      nonFilePartReads: [await server.get(`${ordered.path}/content/0`), await server.get(`${ordered.path}/content/9`)],
    };
  },
});

export const unknownRecordTypeProbe = defineProbe({
  changes: { multipart: multipartRecordsProbe },
  async run(server, { multipart: { memory, provider } }) {
    const writeExchange = await tryCreateRecord(server, memory, {
      type: "x.uhp-conformance.sample",
      ...buildSearchableRecord("in May"),
    });
    if (provider.document.getField("types").value !== true) requireSupported(writeExchange, "extension types");
    const record = parseCreatedRecord(memory, writeExchange, "memories.unknown-type-carried");
    return {
      record,
      read: await server.pollUntilFound(record.path),
      listings: [
        await listRecords(server, memory, { until: buildHasRecordsPredicate(record) }),
        await fetchGraph(server, memory, {}, buildHasRecordsPredicate(record)),
      ],
      recalled: await recallRecords(server, memory, buildRecallQuery(provider)),
    };
  },
});
