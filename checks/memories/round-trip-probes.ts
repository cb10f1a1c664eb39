import {
  BOUNDARY_BYTES,
  BOUNDARY_COUNTS,
  BOUNDARY_FILE_NAMES,
  buildBinaryContent,
  buildBoundaryText,
  buildMultibyteText,
  buildNestedObject,
  METACHARACTER_TEXT,
  MULTIBYTE_TEXT,
  SHORT_BOUNDARY_TEXT,
} from "../support/boundary-values.ts";
import { isInputRejected } from "../support/errors/rejections.ts";
import { defineProbe, requireSuccess, throwNotApplicable } from "../support/index.ts";
import { MAX_TITLE_LENGTH, requireSupported } from "../support/memories/record-assertions.ts";
import { createIsolatedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import {
  fetchRecordHistory,
  parseCreatedRecord,
  reviseRecord,
  tryCreateRecord,
} from "../support/memories/test-record.ts";
import { imageRecordProbe, PNG_BYTES, uploadFile } from "./file-part-probes.ts";
import { readRecordViews } from "./record-views.ts";
import { buildTopicSentence, SEARCH_TOPIC } from "./search.ts";

/** Within 300 UTF-16 code units, and past 255 of them. */
const BOUNDARY_TITLE = `${METACHARACTER_TEXT} ${MULTIBYTE_TEXT.repeat(50)}`;

/** Keys that a store may reserve or rewrite, and values that it may coerce, drop or truncate. */
const BOUNDARY_ATTRIBUTES = {
  account: SEARCH_TOPIC,
  standing: true,
  camelCase: "007",
  snake_case: "true",
  "a.b c": "2024-01-02T03:04:05+02:00",
  [MULTIBYTE_TEXT]: SHORT_BOUNDARY_TEXT + METACHARACTER_TEXT,
  status: "draft",
  emptyValues: ["", 0, false, null, [], {}],
  emptyText: "",
  numbers: [Number.MAX_SAFE_INTEGER, -0.000_001_5],
  nested: buildNestedObject(MULTIBYTE_TEXT),
  long: buildMultibyteText(2100),
};

/** A standing note of boundary values. The words that recall matches come last, so a truncated index lacks them. */
export const boundaryRecordProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory, rootMemory: { provider } }) {
    const memory = await createIsolatedMemory(server, rootMemory, "boundary");
    const tryCreateNote = (text: string, attributes: object): ReturnType<typeof tryCreateRecord> =>
      tryCreateRecord(server, memory, {
        type: "note",
        title: BOUNDARY_TITLE,
        content: `${text}${buildTopicSentence("at last")}\n`,
        attributes,
      });
    let writeExchange = await tryCreateNote(buildBoundaryText(), BOUNDARY_ATTRIBUTES);
    if (isInputRejected(writeExchange))
      writeExchange = await tryCreateNote(SHORT_BOUNDARY_TEXT, { account: SEARCH_TOPIC, standing: true });
    if (isInputRejected(writeExchange))
      throwNotApplicable("POST /v1/memories/{id}/records rejected a record with unusual characters");
    const record = parseCreatedRecord(memory, writeExchange, "memories.remember");
    return { provider, memory, record, views: await readRecordViews(server, { provider, memory, record }) };
  },
});

/** Revises the record after every view has returned it: to a longer text, then to an overlong title. */
export const boundaryRevisionProbe = defineProbe({
  changes: { boundary: boundaryRecordProbe },
  async run(server, { boundary, boundary: { provider, record } }) {
    const reviseContent = (text: string): ReturnType<typeof reviseRecord> =>
      reviseRecord(server, record, {
        title: `Revised ${MULTIBYTE_TEXT}`,
        content: buildTopicSentence("at first") + text,
        attributes: { account: SEARCH_TOPIC, standing: true, status: "final" },
      });
    let reviseExchange = await reviseContent(buildBoundaryText(BOUNDARY_BYTES.pastLineLimit));
    if (isInputRejected(reviseExchange)) reviseExchange = await reviseContent(SHORT_BOUNDARY_TEXT);
    const version = requireSuccess(requireSupported(reviseExchange, "revision"), "memories.revise").getField(
      "version",
    ).number;
    return {
      revised: reviseExchange,
      views: await readRecordViews(
        server,
        boundary,
        (copy) => (copy.getField("version").number ?? Infinity) >= (version ?? 0),
      ),
      history: await fetchRecordHistory(server, provider, record),
      overlongTitle: await reviseRecord(server, record, { title: "t".repeat(MAX_TITLE_LENGTH + 1) }),
    };
  },
});

/** A record of 12 parts: the second and the last are images of different sizes, with awkward file names. */
export const manyPartsProbe = defineProbe({
  changes: { imageWrite: imageRecordProbe },
  async run(server, { imageWrite: { memory, written: firstImage } }) {
    requireSuccess(requireSupported(firstImage, "image parts"), "memories.file-part");
    const files = [];
    for (const [name, byteCount] of [
      [BOUNDARY_FILE_NAMES.urlSyntax, 64],
      [BOUNDARY_FILE_NAMES.multibyte, BOUNDARY_BYTES.pastLineLimit],
    ] as const) {
      // A decoder ignores the bytes after a PNG's last chunk.
      const bytes = Buffer.concat([PNG_BYTES, buildBinaryContent(byteCount, name)]);
      const fileName = `${server.createResourceName("part")} ${name}.png`;
      const upload = await uploadFile(server, fileName, "image/png", bytes, throwNotApplicable);
      files.push({ ...upload, bytes });
    }
    const content: { type: string; text: string; file?: object }[] = Array.from(
      { length: BOUNDARY_COUNTS.past10 },
      (_, index) => ({ type: "text", text: `Part ${index} ${MULTIBYTE_TEXT}.` }),
    );
    for (const [index, part] of [content[1], content.at(-1)].entries())
      Object.assign(part ?? {}, { type: "file", file: { id: files[index]?.id } });
    const writeExchange = await tryCreateRecord(server, memory, { type: "note", content });
    if (isInputRejected(writeExchange))
      throwNotApplicable("POST /v1/memories/{id}/records rejected a record with 12 content parts");
    const record = parseCreatedRecord(memory, writeExchange, "memories.file-part");
    const recordRead = requireSuccess(await server.pollUntilFound(record.path), "memories.record-get");
    const downloads = [];
    for (const [index, part] of recordRead.getField("content").filterItems("type", "file").entries()) {
      const file = files[index];
      const bytesPath = `${record.path}/content/${part.location.path.at(-1)}`;
      if (file) downloads.push({ file, part, exchange: await server.get(bytesPath, { followRedirects: true }) });
    }
    return { texts: content.map(({ text }) => text), read: recordRead, downloads };
  },
});
