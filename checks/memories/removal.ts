import { defineCheck, expect, requireSuccess, skipAssertion } from "../support/index.ts";
import {
  expectErasedTextAbsent,
  expectRecords,
  isErasureComplete,
  isUnsupported,
  requireSupported,
} from "../support/memories/record-assertions.ts";
import { getRecords } from "../support/memories/record-lookup.ts";
import { findDegradedEntries } from "./recall-assertions.ts";
import {
  ERASED_TOKEN,
  eraseAfterForgetProbe,
  erasedRecordProbe,
  forgottenRecordProbe,
  readsAfterForgetProbe,
} from "./removal-probes.ts";

export default [
  defineCheck({
    id: "ME-07",
    title:
      'DELETE /records/{id} sets status "forgotten" and removes the record from GET /records, and POST /erase makes it unreadable',
    uses: { removed: forgottenRecordProbe, erasure: eraseAfterForgetProbe },
    verifies: {
      "memories.forget": ({ removed: { forgotten } }) =>
        expect(forgotten).toHaveStatus(200).atField("status").toEqual("forgotten"),
      "memories.forget-readable-by-id": ({ removed: { read } }) =>
        expect(read).toHaveStatus(200).atField("status").toEqual("forgotten"),
      "memories.forget-leaves-reads": ({ removed: { record, listed, read } }) => {
        expectRecords(requireSuccess(listed, "memories.record-list"), [], [record]);
        if (read.ok) expect(read).atField("status").notToEqual("active");
        else skipAssertion("GET of the forgotten record did not return 2xx");
      },
      "memories.erase": ({ removed: { record }, erasure: { erased } }) =>
        expect(requireSupported(erased, "erasure"))
          .toHaveStatus(200)
          .toMatchSchema("MemoryErasure")
          .atField("erased")
          .toContain(record.id),
      "memories.erase-unreadable": ({ removed: { record }, erasure: { erased, read } }) => {
        if (erased.ok && isErasureComplete(erased))
          expectErasedTextAbsent(read, record.written.requestJson.getField("content").string ?? "");
        else skipAssertion("the erasure was not reported as complete");
      },
    },
  }),
  defineCheck({
    id: "ME-230",
    title:
      "After DELETE /records/{id}, /records, /graph, /prime and /recall omit the record, but ?include=all and its history still return it",
    uses: { removed: forgottenRecordProbe, reads: readsAfterForgetProbe },
    verifies: {
      "memories.forget-leaves-reads": ({ removed: { record }, reads: { present } }) =>
        present.filter((exchange) => exchange.ok).map((exchange) => expectRecords(exchange, [], [record])),
      "memories.record-list-include": ({ removed: { provider, record, otherRecord }, reads: { listedAll } }) => {
        if (!provider.keepsVersions && isUnsupported(listedAll))
          return skipAssertion("the provider keeps no versions and does not support the include parameter");
        expectRecords(listedAll, provider.keepsVersions ? [record, otherRecord] : [otherRecord]);
      },
      "memories.recall-include": ({ removed: { provider, record }, reads: { recalledAll } }) => {
        if (!recalledAll || !provider.keepsVersions || findDegradedEntries(recalledAll, "include").length > 0)
          return skipAssertion("recall of inactive records was not sent, is unsupported or is degraded");
        expectRecords(recalledAll, [record]);
      },
      "memories.forget-keeps-trace": ({ reads: { history } }) => {
        if (history)
          expect(getRecords(history).at(-1) ?? history)
            .toHaveStatus(200)
            .atField("status")
            .toEqual("forgotten");
        else skipAssertion("the record history was not read");
      },
    },
  }),
  defineCheck({
    id: "ME-231",
    title:
      "After POST /erase, no endpoint returns the record's text, unless the erase response listed it in the `unreachable` field",
    uses: { erasure: erasedRecordProbe },
    verifies: {
      "memories.erase": ({ erasure: { record, erased, otherRecord } }) => {
        expect(erased).atField("erased").toContain(record.id);
        expect(erased).atField("unreachable").toHaveType("array");
        expect(otherRecord).toHaveStatus(200).atField("status").toEqual("active");
      },
      "memories.erase-unreadable": ({ erasure: { erased, reads } }) => {
        if (isErasureComplete(erased)) reads.map((read) => expectErasedTextAbsent(read, ERASED_TOKEN));
        else skipAssertion("the erasure was not reported as complete");
      },
      "memories.erase-honest": ({ erasure: { record, erased, history } }) =>
        history.text.includes(ERASED_TOKEN)
          ? expect(erased).atField("unreachable").toContainTextDeep(record.id)
          : expectErasedTextAbsent(history, ERASED_TOKEN),
    },
  }),
];
