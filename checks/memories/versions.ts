import {
  defineCheck,
  type Exchange,
  expect,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
  TIMEOUTS_MS,
} from "../support/index.ts";
import {
  expectRecords,
  expectTimestamp,
  expectWriterStamped,
  parseTimestamp,
  requireSupported,
} from "../support/memories/record-assertions.ts";
import { findRecord, getRecords, getRecordText, isStated } from "../support/memories/record-lookup.ts";
import type { TestRecord } from "../support/memories/test-record.ts";
import { findDegradedEntries, findRecallResults } from "./recall-assertions.ts";
import {
  asOfReadsProbe,
  asOfRecallProbe,
  ENDED_AT,
  ORIGINAL_TEXT,
  REVISED_TEXT,
  secondRevisionProbe,
  snapshotReadsProbe,
  versionTimelineProbe,
} from "./versions-probes.ts";

function expectHistoricalState(
  exchange: Exchange,
  { retained, forgotten, postSnapshot }: Record<"retained" | "forgotten" | "postSnapshot", TestRecord>,
): void {
  expectRecords(exchange, [retained, forgotten], [postSnapshot]);
  if (findRecord(exchange, retained).isPresent)
    expect(getRecordText(findRecord(exchange, retained))).toEqual(ORIGINAL_TEXT);
  else skipAssertion("the record is absent from the results");
}

/** Expects `later` to be the version after `earlier`, skipping provider-written versions in `history`. */
function expectNextVersion(later: ObservedValue, earlier: ObservedValue, history: Exchange | undefined): void {
  const versions = history ? getRecords(history) : [];
  const providerVersions = versions
    .filter((record) => !isStated(record))
    .map((record) => record.getField("version").value);
  let nextVersionNumber = (earlier.getField("version").number ?? 1) + 1;
  while (providerVersions.includes(nextVersionNumber) && nextVersionNumber !== later.getField("version").value)
    nextVersionNumber++;
  expect(later).atField("id").toEqualSameField(earlier);
  expect(later).atField("version").toEqual(nextVersionNumber);
}

/** Expects the version in `written`, or a later provider-written one. */
function expectCurrentVersion(record: ObservedValue, written: Exchange): void {
  const version = requireSuccess(written, "memories.revise").getField("version");
  if (isStated(record)) expect(record).atField("version").toEqual(version);
  else
    expect(record)
      .atField("version")
      .toBeBetween(version.number ?? 1, Number.POSITIVE_INFINITY);
}

export default [
  defineCheck({
    id: "ME-05",
    title: "PATCH /records/{id} creates a new version, and history keeps the old one with status superseded",
    uses: { timeline: versionTimelineProbe },
    verifies: {
      "memories.revise": ({ timeline: { retained, revised, history } }) => {
        expect(requireSupported(revised, "revision")).toHaveStatus(200);
        expectNextVersion(revised, retained.written, history);
        expect(getRecordText(revised)).toContain(REVISED_TEXT);
      },
      "memories.history": ({ timeline: { history } }) => {
        if (!history) return skipAssertion("the record history was not read");
        expect(history).toHaveStatus(200);
        expect(getRecordText(history.getField("data.0"))).toContain(ORIGINAL_TEXT);
        expect(getRecordText(getRecords(history).at(-1) ?? history)).toContain(REVISED_TEXT);
      },
      "memories.history-superseded": ({ timeline: { history } }) => {
        const [first, ...later] = history ? getRecords(history) : [];
        const lastVersion = later.at(-1);
        if (!first || !lastVersion) return skipAssertion("the record history has fewer than 2 versions");
        expect(first).atField("status").toEqual("superseded");
        expect(lastVersion).atField("status").toEqual("active");
      },
    },
  }),
  defineCheck({
    id: "ME-220",
    title:
      "PATCH /records/{id} changes the `title`, `attributes` and `time` fields, and GET and POST /recall then return the new version",
    uses: { timeline: versionTimelineProbe, secondRevision: secondRevisionProbe },
    verifies: {
      "memories.revise": ({ timeline: { revised }, secondRevision: { third, history } }) => {
        expect(third).toHaveStatus(200).atField("status").toEqual("active");
        if (revised.ok) expectNextVersion(third, revised, history);
        else skipAssertion("the revision request did not return 2xx");
        for (const field of ["title", "attributes.tier"])
          expect(third).atField(field).toEqualSameField(third.requestJson);
      },
      "memories.supersedes-is-number": ({ timeline: { revised }, secondRevision: { third } }) => {
        for (const record of [revised, third]) {
          expect(requireSuccess(record, "memories.revise"))
            .atField("supersedes")
            .toEqual((record.getField("version").number ?? 0) - 1);
        }
      },
      "memories.record-get": ({ secondRevision: { third, read } }) => {
        expect(read).toHaveStatus(200);
        expectCurrentVersion(read, third);
      },
      "memories.record-list": ({ timeline: { retained }, secondRevision: { third, listed } }) => {
        requireSuccess(third, "memories.revise");
        const entries = listed.getField("data").filterItems("id", retained.id);
        expect(listed.deriveValue("versions of the record listed", entries.length)).toEqual(1);
        for (const entry of entries.slice(0, 1)) expectCurrentVersion(entry, third);
      },
      "memories.recall-include": ({ timeline: { retained }, secondRevision: { third, recalled } }) => {
        const results = recalled ? findRecallResults(recalled, retained) : [];
        for (const result of third.ok ? results : [])
          expect(getRecordText(result.getField("record"))).notToContain(ORIGINAL_TEXT);
      },
      "memories.end-by-revise": ({ timeline: { retained }, secondRevision: { third } }) => {
        if (retained.written.getField("time.valid_from").string)
          expectTimestamp(requireSuccess(third, "memories.revise").getField("time.valid_to"), ENDED_AT);
        else skipAssertion("the record has no time.valid_from");
      },
    },
  }),
  defineCheck({
    id: "ME-221",
    title:
      "Each version of a record has a server-assigned written_by and written_at, and invalidated_at once superseded",
    uses: { timeline: versionTimelineProbe, secondRevision: secondRevisionProbe },
    verifies: {
      "memories.writer-stamped": ({ secondRevision: { forged } }) => expectWriterStamped(forged),
      "memories.held-time": ({ timeline: { retained, revised, history } }) => {
        const writtenAt = requireSuccess(revised, "memories.revise").getField("time.written_at");
        const isLater = parseTimestamp(writtenAt) > parseTimestamp(retained.written.getField("time.written_at"));
        expect(writtenAt).toMeetCondition(isLater, "a timestamp later than the previous version's written_at");
        for (const headVersion of [retained.written, revised])
          expect(headVersion).atField("time.invalidated_at").toBeEmptyOrAbsent();
        const supersededVersion = history?.getField("data").findItem("status", "superseded");
        if (!supersededVersion?.isPresent) return skipAssertion("the superseded version is absent");
        const closedAt = supersededVersion.getField("time.invalidated_at");
        const successorVersion = history
          ?.getField("data")
          .findItem("supersedes", supersededVersion.getField("version").value);
        const nextAt =
          successorVersion?.isPresent && !isStated(successorVersion)
            ? successorVersion.getField("time.written_at")
            : writtenAt;
        const differenceMs = Math.abs(parseTimestamp(closedAt) - parseTimestamp(nextAt));
        const toleranceMs = TIMEOUTS_MS.timestampSkew + revised.endedAt - revised.request.sentAt;
        expect(closedAt).toMeetCondition(differenceMs <= toleranceMs, "the instant when the next version was written");
      },
      "memories.history": ({ timeline: { retained }, secondRevision: { third, history } }) => {
        if (!history || !third.ok)
          return skipAssertion("the record history was not read, or the revision request did not return 2xx");
        const expectedVersions = Array.from(
          { length: Math.max(getRecords(history).length, 3) },
          (_, index) => index + 1,
        );
        expect(history.getField("data").pluckField("version")).toHaveStatus(200).toEqual(expectedVersions);
        expect(history.getField("data.0")).atField("title").toEqualSameField(retained.written);
        for (const version of getRecords(history).filter(isStated)) {
          expect(version).atField("written_by.id").toEqualSameField(retained.written);
        }
      },
      "memories.history-superseded": ({ secondRevision: { history } }) => {
        if (history)
          getRecords(history)
            .slice(0, -1)
            .map((version) => expect(version).atField("status").toEqual("superseded"));
        else skipAssertion("the record history was not read");
      },
    },
  }),
  defineCheck({
    id: "ME-222",
    title: "GET /records and GET /records/{id} with as_of return the state at that timestamp",
    uses: { timeline: versionTimelineProbe, past: asOfReadsProbe },
    verifies: {
      "memories.as-of": ({ timeline, past: { retained, forgotten, postSnapshot, listed } }) => {
        expect(getRecordText(retained)).toHaveStatus(200).toEqual(ORIGINAL_TEXT);
        expect(forgotten).toHaveStatus(200).atField("id").toEqual(timeline.forgotten.id);
        expect(postSnapshot).toHaveClientErrorStatus();
        expectHistoricalState(listed, timeline);
      },
    },
  }),
  defineCheck({
    id: "ME-223",
    title:
      "POST /recall with an as_of timestamp returns the records as they were at that time, or lists as_of in the `degraded` field",
    uses: { timeline: versionTimelineProbe, recalled: asOfRecallProbe },
    verifies: {
      "memories.recall-nothing-ignored": ({ timeline: { provider, postSnapshot }, recalled }) => {
        if (!provider.keepsVersions) requireSupported(recalled, "as_of");
        if (findDegradedEntries(recalled, "as_of").length > 0) expect(recalled).toHaveStatus(200);
        else expectRecords(recalled, [], [postSnapshot]);
      },
      "memories.as-of": ({ timeline, recalled }) => {
        if (timeline.provider.keepsVersions && findDegradedEntries(recalled, "as_of").length === 0)
          expectHistoricalState(recalled, timeline);
        else skipAssertion("the provider keeps no versions, or as_of is degraded");
      },
    },
  }),
  defineCheck({
    id: "ME-224",
    title:
      "POST /v1/memories/{id}/snapshots creates a snapshot that is listed, and its `at` timestamp works as the as_of parameter",
    uses: { timeline: versionTimelineProbe, reads: snapshotReadsProbe },
    verifies: {
      "memories.snapshot-create": ({ timeline: { snapshot } }) => {
        expect(snapshot)
          .toHaveStatus(200)
          .toMatchSchema("MemorySnapshot")
          .atField("name")
          .toEqualSameField(snapshot.requestJson);
        expect(snapshot.getField("at")).toMeetCondition(parseTimestamp(snapshot.getField("at")) > 0, "a timestamp");
      },
      "memories.snapshot-list": ({ reads: { id, snapshots } }) =>
        expect(snapshots.getField("data").pluckField("id")).toHaveStatus(200).toContain(id),
      "memories.snapshot-read": ({ timeline, reads: { listed } }) => {
        if (listed) expectHistoricalState(listed, timeline);
        else skipAssertion("the records were not listed with as_of");
      },
    },
  }),
];
