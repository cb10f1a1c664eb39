import {
  defineCheck,
  defineTrafficProbe,
  type Exchange,
  expect,
  type ObservedValue,
  skipAssertion,
  throwNotApplicable,
} from "../support/index.ts";
import {
  expectOverlongTitleNotStored,
  expectRecords,
  expectSentAttributes,
  expectTimestamp,
  expectWriterStamped,
  isUnsupported,
  parseTimestamp,
} from "../support/memories/record-assertions.ts";
import { getRecordIds, getRecords, getRecordText, isStated } from "../support/memories/record-lookup.ts";
import { entityRelationshipProbe } from "./graph-probes.ts";
import { recallSignalsProbe } from "./recall-probes.ts";
import {
  FORGED_TIME,
  misaddressedRecordProbe,
  PAGE_SIZE,
  recordEdgeCasesProbe,
  recordListingProbe,
  revisedEpisodeProbe,
  statedRecordsProbe,
  VALIDITY_PERIOD,
} from "./records-probes.ts";

const SINGLE_RECORD_ROUTE_PATTERN = /^(POST \S+\/records|\w+ \S+\/records\/\{record_id\})$/;
const RECORD_LIST_ROUTE_PATTERN = /\/(records|history|observe|prime|recall|graph|changes|jobs\/\{job_id\})$/;

function collectRecords(exchanges: readonly Exchange[]): ObservedValue[] {
  return exchanges
    .filter(({ ok, route }) => ok && route?.includes(" /v1/memories/"))
    .flatMap((exchange) => {
      if (SINGLE_RECORD_ROUTE_PATTERN.test(exchange.route ?? "")) return [exchange];
      return RECORD_LIST_ROUTE_PATTERN.test(exchange.route ?? "") ? getRecords(exchange) : [];
    });
}

function expectContentParts(record: ObservedValue): void {
  expect(record).atField("content").toHaveType("array");
  // The server builds the parts of a turn's episode. Other records may hold a malformed part that the suite sent.
  if (record.getField("type").value !== "episode") return;
  for (const part of record.getField("content").getItems())
    expect(part)
      .atField("type")
      .toMatch(/^(text|file|x\..+)$/, '"text", "file" or an "x." type');
}

function expectWriterKind(writer: ObservedValue): void {
  expect(writer.getField("kind")).toMatch(/^(member|provider|x\..+)$/, '"member", "provider" or an "x." kind');
  expect(writer.getField("id")).toBeNonEmpty();
  if (writer.getField("type").isPresent) expect(writer.getField("type")).toBeOneOf("human", "agent");
  else skipAssertion("the writer has no type field");
}

/** Drops memory_unsupported responses: a provider may return that before it looks up the record. */
function filterSupportedExchanges(exchanges: Exchange[]): Exchange[] {
  return exchanges.filter((exchange) => exchange.request.method === "DELETE" || !isUnsupported(exchange));
}

export default [
  defineCheck({
    id: "ME-02",
    title:
      "POST /v1/memories/{id}/records stores `content`, `title` and `attributes` as sent, and the server sets the `written_by` and `trust` fields",
    uses: { stated: statedRecordsProbe },
    verifies: {
      "memories.remember memories.record-required-fields": ({ stated: { fact, memory } }) =>
        expect(fact.written).toHaveStatus(200).toMatchSchema("MemoryRecord").atField("memory_id").toEqual(memory.id),
      "memories.record-get": ({ stated: { fact, read } }) =>
        expect(read).toHaveStatus(200).atField("content").toEqualSameField(fact.written),
      "memories.content-always-list": ({ stated: { fact } }) => {
        expect(fact.written.getField("content").pluckField("type")).toEqual(["text"]);
        expect(getRecordText(fact.written)).toEqual(fact.written.requestJson.getField("content"));
      },
      "memories.trust-untrusted": ({ stated: { fact } }) => expect(fact.written).atField("trust").toEqual("untrusted"),
      "memories.attributes-round-trip": ({ stated: { fact } }) =>
        expect(fact.written).atField("attributes.account").toEqualSameField(fact.written.requestJson),
      "memories.writer-stamped": ({ stated: { forged } }) => expectWriterStamped(forged),
      "memories.writer-kinds": ({ stated: { fact } }) => expectWriterKind(fact.written.getField("written_by")),
      "memories.key-acts-as-member": ({ stated: { fact } }) =>
        expect(fact.written.getField("written_by.kind")).toMatch(/^(member|x\..+)$/, '"member" or an "x." kind'),
      "memories.title-round-trip": ({ stated: { titled } }) => {
        expect(titled).toHaveStatus(200).atField("title").toEqualSameField(titled.requestJson);
        expect(getRecordText(titled)).toEqual(titled.requestJson.getField("content"));
      },
      "memories.title-alone": ({ stated: { titleOnly } }) =>
        expect(titleOnly).toHaveStatus(200).atField("content").toEqual([]),
    },
  }),
  defineCheck({
    id: "ME-06",
    title: "GET, PATCH and DELETE of a record under a different memory's id return 404 and leave the record active",
    uses: { misaddressed: misaddressedRecordProbe },
    verifies: {
      "memories.record-id-confined": ({ misaddressed: { foreign, after } }) => {
        for (const exchange of filterSupportedExchanges(foreign.plain)) expect(exchange).toHaveStatus(404);
        expect(after).toHaveStatus(200).atField("status").toEqual("active");
      },
    },
  }),
  defineCheck({
    id: "ME-201",
    title:
      'Every memory record has `id`, `type`, `memory_id`, a valid `written_by`, a `content` array and `trust: "untrusted"`',
    uses: {
      stated: statedRecordsProbe,
      all: defineTrafficProbe(recordListingProbe, recallSignalsProbe, entityRelationshipProbe),
    },
    verifies: {
      "memories.record-required-fields": ({ all }) => {
        for (const record of collectRecords(all)) {
          for (const field of ["id", "type", "memory_id"]) expect(record).atField(field).toBeNonEmpty();
          expect(record).toMatchFieldsIfPresent({ object: "memory.record" });
        }
      },
      "memories.trust-untrusted": ({ all }) =>
        collectRecords(all).map((record) => expect(record).atField("trust").toEqual("untrusted")),
      "memories.content-always-list": ({ all }) => collectRecords(all).forEach(expectContentParts),
      "memories.writer-kinds": ({ all }) =>
        collectRecords(all).map((record) => expectWriterKind(record.getField("written_by"))),
    },
  }),
  defineCheck({
    id: "ME-202",
    title: "A record is returned with the text, attributes, type, valid_from and valid_to that were sent",
    uses: { stated: statedRecordsProbe, edges: recordEdgeCasesProbe },
    verifies: {
      "memories.remember": ({ edges: { detailed, detailedWrite } }) => {
        expect(detailed).toHaveStatus(200);
        expect(getRecordText(detailed)).toEqual(detailedWrite.requestJson.getField("content"));
      },
      "memories.attributes-round-trip": ({ edges: { detailed, detailedWrite } }) =>
        expectSentAttributes(detailed, detailedWrite),
      "memories.core-types": ({ stated, edges: { typed, episode } }) => {
        const mayLackEpisodes = !stated.provider.keepsEpisodes && isUnsupported(episode);
        for (const writtenRecord of [
          stated.fact.written,
          stated.titled,
          ...typed,
          ...(mayLackEpisodes ? [] : [episode]),
        ]) {
          expect(writtenRecord).toHaveStatus(200).atField("type").toEqualSameField(writtenRecord.requestJson);
        }
      },
      "memories.valid-time": ({ edges: { detailed } }) => {
        const validityTimes = Object.entries(VALIDITY_PERIOD).map(([key, sent]) => ({
          actual: detailed.getField(["time", key]),
          sent,
        }));
        const keepsValidity = validityTimes.some(({ actual }) => actual.value != null);
        for (const { actual, sent } of validityTimes)
          keepsValidity ? expectTimestamp(actual, sent) : expect(actual).toBeEmptyOrAbsent();
      },
    },
  }),
  defineCheck({
    id: "ME-203",
    title: "A new record has version 1, status active and a server-assigned time.written_at",
    uses: { stated: statedRecordsProbe, edges: recordEdgeCasesProbe },
    verifies: {
      "memories.first-version": ({ stated: { fact, read } }) => {
        for (const record of isStated(read) ? [fact.written, read] : [fact.written]) {
          expect(record).toMatchFields({ version: 1, status: "active" }).atField("supersedes").toBeEmptyOrAbsent();
        }
      },
      "memories.written-at-stamped": ({ edges: { forgedServerFields } }) => {
        if (!forgedServerFields.ok) return expect(forgedServerFields).toHaveClientErrorStatus();
        const writtenAt = forgedServerFields.getField("time.written_at");
        return expect(writtenAt).toMeetCondition(
          parseTimestamp(writtenAt) > Date.parse(FORGED_TIME),
          "a server-assigned timestamp",
        );
      },
      "memories.follows-not-on-stated": ({ stated: { read } }) =>
        expect(read).toHaveStatus(200).atField("follows").toBeEmptyOrAbsent(),
    },
  }),
  defineCheck({
    id: "ME-204",
    title:
      "POST /v1/memories/{id}/records stores at most 300 characters of `title`, and returns 4xx if the record has neither title nor content",
    uses: { edges: recordEdgeCasesProbe },
    verifies: {
      "memories.title-length": ({ edges: { maxLengthTitle, overlongTitle } }) => {
        expect(maxLengthTitle).toHaveStatus(200).atField("title").toEqualSameField(maxLengthTitle.requestJson);
        expectOverlongTitleNotStored(overlongTitle);
      },
      "memories.empty-record-refused": ({ edges: { empty } }) => expect(empty).toHaveClientErrorStatus(),
    },
  }),
  defineCheck({
    id: "ME-205",
    title: "PATCH on a record of type episode does not change its content",
    uses: { edges: recordEdgeCasesProbe, after: revisedEpisodeProbe },
    verifies: {
      "memories.episode-append-only": ({ edges: { episode }, after }) =>
        after
          ? expect(getRecordText(after)).toEqual(getRecordText(episode))
          : throwNotApplicable("the memory provider did not accept a record of type episode"),
    },
  }),
  defineCheck({
    id: "ME-206",
    title:
      "GET /v1/memories/{id}/records paginates by the limit parameter without duplicates, and filters by the type parameter",
    uses: { stated: statedRecordsProbe, listed: recordListingProbe },
    verifies: {
      "memories.record-list": ({ listed: { fullListing, written } }) => expectRecords(fullListing, written),
      "memories.record-list-paging": ({ listed: { fullListing, pages } }) => {
        for (const page of pages)
          expect(page.deriveValue("page size", getRecords(page).length))
            .toHaveStatus(200)
            .toBeBetween(0, PAGE_SIZE);
        const pagedIds = pages.flatMap((page) =>
          getRecordIds(page)
            .getItems()
            .map((id) => id.value),
        );
        const countOccurrences = (id: ObservedValue): number =>
          pagedIds.filter((pagedId) => pagedId === id.value).length;
        for (const id of getRecordIds(fullListing).getItems())
          expect(id).toMeetCondition(
            countOccurrences(id) === 1,
            "this id on exactly 1 page",
            `this id on ${countOccurrences(id)} pages`,
          );
      },
      "memories.record-list-type": ({ stated: { titled }, listed: { notes } }) => {
        expect(notes).toHaveStatus(200);
        if (titled.getField("type").value === "note") expect(getRecordIds(notes)).toContain(titled.getField("id"));
        else skipAssertion("the record type is not note");
        for (const record of getRecords(notes)) expect(record).atField("type").toEqual("note");
      },
    },
  }),
  defineCheck({
    id: "ME-207",
    title: "An unknown record id, or one from another memory, returns 404 memory_record_not_found and changes nothing",
    uses: { misaddressed: misaddressedRecordProbe },
    verifies: {
      "memories.error-record-not-found": ({ misaddressed: { unknown } }) => {
        for (const exchange of filterSupportedExchanges([...unknown.plain, unknown.history])) {
          expect(exchange).toHaveError(404, "memory_record_not_found");
        }
      },
      "memories.record-id-confined": ({ misaddressed: { record, foreign, afterErase } }) => {
        for (const exchange of filterSupportedExchanges([...foreign.plain, foreign.history])) {
          expect(exchange).toHaveError(404, "memory_record_not_found");
        }
        expect(afterErase).toHaveStatus(200).atField("content").toEqualSameField(record.written);
      },
    },
  }),
];
