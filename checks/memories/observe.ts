import {
  defineCheck,
  type Exchange,
  expect,
  markOptional,
  type ObservedValue,
  skipAssertion,
  TIMEOUTS_MS,
  throwNotApplicable,
} from "../support/index.ts";
import { requireEpisodeStorage } from "../support/memories/providers.ts";
import {
  expectErasedTextAbsent,
  expectTimestamp,
  isErasureComplete,
  parseTimestamp,
} from "../support/memories/record-assertions.ts";
import {
  findRecord,
  findRecordsWithText,
  getRecords,
  getReferenceTargets,
  getWriterPrincipal,
  isEpisode,
  isStated,
} from "../support/memories/record-lookup.ts";
import {
  BOAT_NAME,
  DOG_NAME,
  eraseEpisodesProbe,
  HAPPENED_AT,
  observedRecordsProbe,
  observeProbe,
  repeatedObserveProbe,
} from "./observe-probes.ts";

function expectJobStatuses(jobReads: Exchange[], ...statuses: string[]): void {
  for (const job of jobReads.filter((exchange) => exchange.ok))
    expect(job)
      .atField("status")
      .toBeOneOf(...statuses);
}

function findEpisodes(token: string, listed: Exchange): ObservedValue[] {
  return findRecordsWithText(token, listed).filter(isEpisode);
}

export default [
  defineCheck({
    id: "ME-280",
    title: "POST /observe returns 200 with records, or 202 with a job that GET /jobs/{job_id} returns",
    uses: { observation: observeProbe, observed: markOptional(observedRecordsProbe) },
    verifies: {
      "memories.observe": ({ observation: { exchange } }) => {
        expect(exchange).toHaveStatus(200, 202);
        if (exchange.status === 200) expect(exchange).atField("data").toHaveType("array");
      },
      "memories.observe-deferred": ({ observation: { exchange } }) => {
        if (exchange.status !== 202 && !exchange.getField("job.id").isPresent) return;
        expect(exchange).toHaveStatus(202).atField("data").toBeEmptyOrAbsent();
        for (const field of ["job.id", "job.status"]) expect(exchange).atField(field).toBeNonEmpty();
      },
      "memories.job-read": ({ observation: { exchange, jobReads }, observed }) => {
        const job = jobReads.at(-1);
        if (!job) return skipAssertion("no job was read");
        expect(job).toHaveStatus(200).atField("id").toEqual(exchange.getField("job.id"));
        const isDerived = observed && getRecords(observed.listed).some((record) => !isStated(record));
        if (isDerived) expect(job).atField("data").toBeNonEmpty("array");
      },
      "memories.job-status": ({ observation: { jobReads } }) =>
        expectJobStatuses(jobReads, "queued", "running", "pending", "completed", "failed"),
      "memories.job-status-early": ({ observation: { jobReads } }) =>
        expectJobStatuses(jobReads, "pending", "completed", "failed"),
      "memories.job-effects": ({ observation: { jobReads }, observed }) => {
        const job = jobReads.at(-1);
        if (!job || !observed) return skipAssertion("no observation job was read");
        const getJobRecords = (listField: string): ObservedValue[] =>
          job
            .getField(listField)
            .getItems()
            .map((id) => findRecord(observed.listed, { id: id.string ?? "" }));
        for (const record of getJobRecords("closed")) expect(record).atField("time.valid_to").toBeNonEmpty();
        for (const record of getJobRecords("conflicts"))
          expect(getReferenceTargets(record, "contradicts")).toBeNonEmpty("array");
      },
    },
  }),
  defineCheck({
    id: "ME-281",
    title:
      "If the provider declares observe.keeps_episodes, POST /observe stores each episode with its roles and time.valid_from",
    uses: { observed: observedRecordsProbe },
    verifies: {
      "memories.observe-keeps-episodes": ({ observed: { provider, listed } }) => {
        requireEpisodeStorage(provider);
        for (const token of [DOG_NAME, BOAT_NAME])
          expect(listed.getField("data")).toMeetCondition(
            findEpisodes(token, listed).length > 0,
            `an episode that mentions ${token}`,
          );
        const parts = findEpisodes(DOG_NAME, listed).flatMap((episode) => episode.getField("content").getItems());
        const roles = parts
          .filter((part) => part.getField("text").string?.includes(DOG_NAME))
          .map((part) => part.getField("role").value);
        if (roles.length > 0) expect(listed.deriveValue("roles of the user's words", roles)).toContain("user");
        else skipAssertion("no episode has a role for the user message");
      },
      "memories.episode-time": ({ observed: { stated, listed } }) => {
        if (!stated.written.getField("time.valid_from").string)
          return skipAssertion("the record has no time.valid_from");
        for (const episode of findEpisodes(DOG_NAME, listed))
          expectTimestamp(episode.getField("time.valid_from"), HAPPENED_AT);
        for (const validFrom of findEpisodes(BOAT_NAME, listed).map((episode) => episode.getField("time.valid_from"))) {
          const differenceMs = Math.abs(
            parseTimestamp(validFrom) - parseTimestamp(stated.written.getField("time.written_at")),
          );
          expect(validFrom).toMeetCondition(differenceMs < TIMEOUTS_MS.episodeTimeSkew, "the time of the request");
        }
      },
    },
  }),
  defineCheck({
    id: "ME-282",
    title:
      'A record derived from POST /observe has written_by.kind "provider", and written_by.on_behalf_of names the caller',
    uses: { observed: observedRecordsProbe },
    verifies: {
      "memories.derived-writer": ({ observed: { stated, listed } }) => {
        const derivedRecords = getRecords(listed)
          .filter((record) => record.getField("id").value !== stated.id && !isEpisode(record))
          .filter(
            (record) =>
              !record.getField("written_by.consolidation_id").isPresent &&
              !record.getField("references").findItem("rel", "part_of").isPresent,
          );
        if (derivedRecords.length === 0) throwNotApplicable("the provider derived no record from the episodes");
        for (const writer of derivedRecords.map((record) => record.getField("written_by"))) {
          expect(writer).toMatchFields({ kind: "provider", on_behalf_of: getWriterPrincipal(stated.written) });
        }
      },
    },
  }),
  defineCheck({
    id: "ME-283",
    title: "POST /observe with the same episode twice stores it once",
    uses: { observed: observedRecordsProbe, repeat: repeatedObserveProbe },
    verifies: {
      "memories.observe-repeat": ({ repeat: { before, after } }) => {
        // A provider may still add records from the first observation, so only a copy of an earlier record counts.
        const serializeStatement = (record: ObservedValue): string =>
          JSON.stringify(["type", "title", "content"].map((field) => record.getField(field).value));
        const earlierStatements = findRecordsWithText(DOG_NAME, before).map(serializeStatement);
        const duplicateRecords = findRecordsWithText(DOG_NAME, after).filter((record) =>
          earlierStatements.includes(serializeStatement(record)),
        );
        expect(after.deriveValue(`records that mention ${DOG_NAME}`, duplicateRecords.length)).toBeBetween(
          0,
          earlierStatements.length,
        );
      },
    },
  }),
  defineCheck({
    id: "ME-284",
    title:
      "POST /erase of episodes also erases the records derived from them, or lists the remaining copies in the `unreachable` field",
    uses: { erasure: eraseEpisodesProbe },
    verifies: {
      "memories.erase-derived": ({ erasure: { erased, after } }) =>
        isErasureComplete(erased)
          ? expectErasedTextAbsent(after, DOG_NAME)
          : expect(erased).atField("unreachable").toBeNonEmpty("array"),
    },
  }),
];
