import { computeDigest, expectDigest } from "../support/boundary-values.ts";
import { defineCheck, type Exchange, expect, type ObservedValue, skipAssertion } from "../support/index.ts";
import {
  expectOverlongTitleNotStored,
  expectRecordsUnlessPartial,
  expectSentAttributes,
} from "../support/memories/record-assertions.ts";
import { getRecordText } from "../support/memories/record-lookup.ts";
import { getComparableCopies } from "./record-views.ts";
import { boundaryRecordProbe, boundaryRevisionProbe, manyPartsProbe } from "./round-trip-probes.ts";

function expectSentText(copy: ObservedValue, { requestJson }: Exchange): void {
  expectDigest(getRecordText(copy), computeDigest(requestJson.getField("content").string ?? ""));
}

function expectSentTitle(copy: ObservedValue, { requestJson }: Exchange): void {
  expect(copy).atField("title").toEqualSameField(requestJson);
}

const FIELD_ASSERTIONS = { content: expectSentText, title: expectSentTitle, attributes: expectSentAttributes };

export default [
  defineCheck({
    id: "ME-640",
    title:
      "Every endpoint that reads a memory record returns its long multi-byte text, title and attributes exactly as sent",
    uses: { boundary: boundaryRecordProbe },
    verifies: {
      "memories.remember": ({ boundary: { record, views } }) => {
        for (const recordCopy of [record.written, ...getComparableCopies(views, "content")])
          expectSentText(recordCopy, record.written);
      },
      "memories.title-round-trip": ({ boundary: { record, views } }) => {
        for (const recordCopy of [record.written, ...getComparableCopies(views, "title")])
          expectSentTitle(recordCopy, record.written);
      },
      "memories.attributes-round-trip": ({ boundary: { record, views } }) => {
        for (const recordCopy of [record.written, ...getComparableCopies(views, "attributes")])
          expectSentAttributes(recordCopy, record.written);
      },
      "memories.recall-text": ({ boundary: { record, views } }) => {
        const recallView = views.find(({ exchange }) => exchange.ok && exchange.requestJson.getField("text").isPresent);
        if (recallView) expectRecordsUnlessPartial(recallView.exchange, [record]);
        else skipAssertion("no recall by text returned 2xx");
      },
    },
  }),

  defineCheck({
    id: "ME-641",
    title:
      "After PATCH /records/{id}, every read returns the new version even if the old one was read before, and the history keeps the old one",
    uses: { boundary: boundaryRecordProbe, revision: boundaryRevisionProbe },
    verifies: {
      "memories.revise": ({ revision: { revised, views } }) => {
        for (const [field, expectSentField] of Object.entries(FIELD_ASSERTIONS))
          for (const recordCopy of [revised, ...getComparableCopies(views, field)])
            expectSentField(recordCopy, revised);
      },
      "memories.history": ({ boundary: { record }, revision: { history } }) => {
        const firstVersion = history?.getField("data").findItem("version", 1);
        if (!firstVersion?.isPresent) return skipAssertion("the record history has no version 1");
        expectDigest(getRecordText(firstVersion), computeDigest(getRecordText(record.written).string ?? ""));
        for (const field of ["title", "attributes.status"].filter((name) => record.written.getField(name).isPresent))
          expect(firstVersion).atField(field).toEqualSameField(record.written);
      },
      "memories.title-length": ({ revision: { overlongTitle } }) => expectOverlongTitleNotStored(overlongTitle),
    },
  }),

  defineCheck({
    id: "ME-642",
    title:
      "A memory record with 12 content parts keeps their order, and GET /records/{id}/content/{index} returns the bytes of each file part",
    uses: { parts: manyPartsProbe },
    verifies: {
      "memories.content-order": ({ parts: { texts, read } }) =>
        expect(getRecordText(read)).toMatch(
          new RegExp(texts.map((text) => RegExp.escape(text)).join(".*"), "s"),
          "the text of each part, in order",
        ),
      "memories.file-part-completed": ({ parts: { downloads } }) => {
        for (const { file, part } of downloads)
          expect(part).toMatchFields({ "file.name": file.name, "file.bytes": file.bytes.length });
      },
      "memories.part-bytes": ({ parts: { downloads } }) => {
        for (const { file, exchange } of downloads) expect(exchange).toHaveStatus(200).toHaveBodyBytes(file.bytes);
      },
    },
  }),
];
