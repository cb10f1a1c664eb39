import {
  defineCheck,
  type Exchange,
  expect,
  markOptional,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
  throwInconclusive,
} from "../support/index.ts";
import { declaresMediaType } from "../support/memories/providers.ts";
import {
  expectRecords,
  isErasureComplete,
  isUnsupported,
  requireErased,
  requireSupported,
} from "../support/memories/record-assertions.ts";
import { getRecords, getRecordText } from "../support/memories/record-lookup.ts";
import {
  EXTENSION_PART,
  multipartRecordsProbe,
  opaquePartsProbe,
  PART_TEXTS,
  PARTS_WITH_ROLES,
  unknownRecordTypeProbe,
} from "./content-probes.ts";
import {
  ATTACHMENT_NOTE_TEXT,
  describedImageProbe,
  imageLifecycleProbe,
  imageReadsProbe,
  imageRecordProbe,
  isImageAbsent,
  PNG_BYTES,
  REPLACEMENT_PNG_BYTES,
  unsupportedMediaProbe,
} from "./file-part-probes.ts";

function findFilePart(record: ObservedValue): ObservedValue {
  return record.getField("content").findItem("type", "file");
}

function expectImageNotServed(exchange: Exchange): void {
  expect(exchange).toMeetCondition(isImageAbsent(exchange), "a body other than the file's bytes", "the file's bytes");
}

function expectSpeakerField(exchange: Exchange, field: "role" | "name"): void {
  for (const part of PARTS_WITH_ROLES.filter((candidate) => candidate[field])) {
    expect(exchange.getField("content").findItem("text", part.text)).atField(field).toEqual(part[field]);
  }
}

export default [
  defineCheck({
    id: "ME-09",
    title: "A record's content is an ordered list of text and file parts, and a malformed part returns 422",
    uses: { multipart: multipartRecordsProbe, imageWrite: markOptional(imageRecordProbe) },
    verifies: {
      "memories.content-order": ({ multipart: { ordered } }) =>
        expect(getRecordText(ordered.written)).toMatch(
          new RegExp(PART_TEXTS.join(".*"), "s"),
          "the text of each part, in order",
        ),
      "memories.malformed-part-refused": ({ multipart }) =>
        multipart.malformed.map((exchange) => expect(exchange).toHaveStatus(422)),
      "memories.media-not-kept-refused": ({ imageWrite }) =>
        imageWrite &&
        declaresMediaType(imageWrite.provider, "media", "image/png") === false &&
        expect(imageWrite.written).toHaveError(422, "memory_unsupported"),
      "memories.file-part": ({ imageWrite }) => {
        if (!imageWrite || !declaresMediaType(imageWrite.provider, "media", "image/png")) return;
        expect(imageWrite.written).toHaveStatus(200).toMatchSchema("MemoryRecord");
        expect(findFilePart(imageWrite.written)).atField("file.id").toBeNonEmpty();
      },
      "memories.file-part-completed": ({ imageWrite }) => {
        if (!imageWrite?.storedFilePart) return skipAssertion("no image was stored");
        expect(findFilePart(imageWrite.written)).toMatchFields({
          "file.name": imageWrite.image.name,
          "file.media_type": "image/png",
        });
      },
      "memories.file-part-text": ({ imageWrite }) => {
        if (imageWrite?.storedFilePart)
          expect(findFilePart(imageWrite.written))
            .atField("text")
            .toEqualSameField(findFilePart(imageWrite.written.requestJson));
        else skipAssertion("no image was stored");
      },
      "memories.part-bytes": ({ imageWrite }) => {
        if (imageWrite?.storedFilePart)
          expect(imageWrite.storedFilePart.bytes).toHaveStatus(200).toHaveBodyBytes(PNG_BYTES);
        else skipAssertion("no image was stored");
      },
    },
  }),
  defineCheck({
    id: "ME-210",
    title:
      "A memory record's content parts are returned separately, with their `role` and `name` fields, even if a part has an unknown x.* type",
    uses: { multipart: multipartRecordsProbe, unusual: opaquePartsProbe },
    verifies: {
      "memories.content-parts-not-merged": ({ multipart: { ordered } }) =>
        expect(ordered.written.getField("content").pluckField("text")).toHaveSameMembers(PART_TEXTS),
      "memories.part-role": ({ unusual }) => expectSpeakerField(unusual.withRoles, "role"),
      "memories.part-name": ({ unusual }) => expectSpeakerField(unusual.withRoles, "name"),
      "memories.extension-part-carried": ({ unusual: { extended } }) => {
        const part = extended.getField("content").findItem("type", EXTENSION_PART.type);
        expect(part).toHaveStatus(200).toMatchFields(EXTENSION_PART);
      },
      "memories.part-bytes-not-a-file": ({ unusual }) =>
        unusual.nonFilePartReads.map((exchange) => expect(exchange).toHaveStatus(404)),
    },
  }),
  defineCheck({
    id: "ME-211",
    title:
      "A memory record with an unknown x.* type is stored unchanged, and GET /records, POST /graph and POST /recall still succeed",
    uses: { unknown: unknownRecordTypeProbe },
    verifies: {
      "memories.unknown-type-carried": ({ unknown: { record, read, listings, recalled } }) => {
        const { requestJson } = record.written;
        for (const field of ["type", "attributes.account"])
          expect(read).toHaveStatus(200).atField(field).toEqualSameField(requestJson);
        expect(getRecordText(read)).toEqual(requestJson.getField("content"));
        for (const listing of listings) expectRecords(listing, [record]);
        expect(recalled).toHaveStatus(200);
      },
    },
  }),
  defineCheck({
    id: "ME-212",
    title:
      'A memory record\'s file part that is sent with text has file.bytes and `text_source: "stated"`, and POST /recall finds it by that text',
    uses: { reads: imageReadsProbe },
    verifies: {
      "memories.file-part-completed": ({ reads: { record } }) =>
        expect(findFilePart(record.written)).atField("file.bytes").toEqual(PNG_BYTES.length),
      "memories.file-part-text": ({ reads: { record } }) =>
        expect(findFilePart(record.written)).atField("text_source").toEqual("stated"),
      "memories.file-part-text-searched": ({ reads: { record, recalled } }) => {
        if (recalled) expectRecords(recalled, [record]);
        else skipAssertion("the recall request was not sent or did not return the record");
      },
      "memories.follows-not-on-stated": ({ reads: { record } }) =>
        expect(record.written).atField("follows").toBeEmptyOrAbsent(),
      "memories.record-id-confined": ({ reads: { wrongMemoryRead } }) => expect(wrongMemoryRead).toHaveStatus(404),
    },
  }),
  defineCheck({
    id: "ME-213",
    title:
      'A record\'s file part gets generated text and `text_source: "derived"` if the provider lists its media type in content.describes',
    uses: { described: describedImageProbe },
    verifies: {
      "memories.file-described": ({ described: { provider, read } }) => {
        const part = findFilePart(read);
        if (!part.getField("text").string && provider.document.getField("derivation").value !== "write_time") {
          throwInconclusive(
            "the record's image part has no `text` field yet, and the provider may generate it later because its `derivation` field is not 'write_time'",
            read,
          );
        }
        expect(part).atField("text").toBeNonEmpty();
        expect(part).atField("text_source").toEqual("derived");
      },
    },
  }),
  defineCheck({
    id: "ME-214",
    title:
      "PATCH of a memory record replaces its file, and the file cannot be downloaded after DELETE of the record or POST /erase",
    uses: { lifecycle: imageLifecycleProbe },
    verifies: {
      "memories.file-record-revised": ({ lifecycle: { files, revised, history } }) => {
        expect(findFilePart(requireSupported(revised, "revision")))
          .toHaveStatus(200)
          .atField("file.name")
          .toEqual(files[1]?.name);
        if (history?.ok)
          expect(findFilePart(history.getField("data.0")))
            .atField("file.name")
            .toEqual(files[0]?.name);
        else skipAssertion("GET of the record history did not return 2xx");
      },
      "memories.part-bytes": ({ lifecycle: { files, revised, bytesOnceRevised } }) => {
        if (findFilePart(revised).getField("file.name").value === files[1]?.name)
          expect(bytesOnceRevised).toHaveStatus(200).toHaveBodyBytes(REPLACEMENT_PNG_BYTES);
        else skipAssertion("the revised record does not have the replacement file.name");
      },
      "memories.file-record-forgotten": ({ lifecycle: { forgotten, bytesOnceForgotten, history } }) => {
        requireSuccess(forgotten, "memories.forget");
        expectImageNotServed(bytesOnceForgotten);
        if (history?.ok) expect(history).atField("data").toContainTextDeep("image/png");
        else skipAssertion("GET of the record history did not return 2xx");
      },
      "memories.file-erased": ({ lifecycle: { erased, bytesOnceErased } }) => {
        requireErased(erased);
        if (isErasureComplete(erased)) expectImageNotServed(bytesOnceErased);
        else skipAssertion("the erasure was not reported as complete");
      },
    },
  }),
  defineCheck({
    id: "ME-215",
    title:
      "POST /records, PATCH /records/{id} and POST /observe with an unsupported media type return 422 memory_unsupported and store nothing",
    uses: { unsupportedMedia: unsupportedMediaProbe },
    verifies: {
      "memories.media-not-kept-refused": ({ unsupportedMedia: { writes, after } }) => {
        for (const exchange of writes) expect(exchange).toHaveError(422, "memory_unsupported");
        if (!writes.every(isUnsupported)) return;
        for (const record of getRecords(after)) expect(getRecordText(record)).notToContain(ATTACHMENT_NOTE_TEXT);
      },
    },
  }),
];
