import {
  defineProbe,
  type Exchange,
  encodePath,
  type ObservedValue,
  requireSuccess,
  type TargetClient,
  throwInconclusive,
  throwNotApplicable,
} from "../support/index.ts";
import { isErasureComplete, requireErased } from "../support/memories/record-assertions.ts";
import { listRecordsAfterIndexing } from "../support/memories/record-listing.ts";
import { findRecordsWithText, getRecords, isEpisode } from "../support/memories/record-lookup.ts";
import { createIsolatedMemory, rootMemoryProbe, type TestMemory } from "../support/memories/test-memory.ts";
import { eraseRecords, rememberRecord } from "../support/memories/test-record.ts";

export const [DOG_NAME, BOAT_NAME] = ["Biscuit", "Kestrel"];
export const HAPPENED_AT = "2023-05-08T13:56:00Z";
const UNFINISHED_STATUSES = ["pending", "queued", "running"];

const DATED_EPISODE = {
  content: [
    { type: "text", role: "user", text: `I adopted a dog named ${DOG_NAME}.` },
    { type: "text", role: "assistant", text: "Congratulations." },
  ],
  time: { valid_from: HAPPENED_AT },
};

/** Two episodes with the same statement, so that a consolidation has a duplicate to remove. */
const REPETITIVE_EPISODES = ["", "\nOnly on Sundays."].map((suffix) => ({
  content: `I sail a boat named ${BOAT_NAME}.${suffix}`,
}));

/** Sends POST /observe and, if it returns a job, polls the job and collects every response. */
async function observeEpisodes(
  server: TargetClient,
  memory: TestMemory,
  episodes: object[],
): Promise<{ exchange: Exchange; jobReads: Exchange[] }> {
  const exchange = requireSuccess(await server.post(`${memory.path}/observe`, { episodes }), "memories.observe");
  const jobId = exchange.getField("job.id").string;
  const jobReads: Exchange[] = [];
  const recordAndCheckFinished = (job: Exchange): boolean => jobReads.push(job) > 0 && !isUnfinished(job);
  if (jobId)
    await server.pollWithTimeout(
      server.taskTimeoutMs,
      memory.path + encodePath`/jobs/${jobId}`,
      recordAndCheckFinished,
    );
  return { exchange, jobReads };
}

export function isUnfinished(job: ObservedValue): boolean {
  return UNFINISHED_STATUSES.includes(job.getField("status").string ?? "");
}

/** The run's single derivation: three short episodes, plus a stated record that identifies the caller's principal. */
export const observeProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const { provider } = rootMemory;
    const memory = await createIsolatedMemory(server, rootMemory, "observed");
    const statedRecord = await rememberRecord(server, memory, {
      content: "The gate is blue.",
      time: { valid_from: HAPPENED_AT },
    });
    return {
      memory,
      provider,
      stated: statedRecord,
      ...(await observeEpisodes(server, memory, [DATED_EPISODE, ...REPETITIVE_EPISODES])),
    };
  },
});

export const observedRecordsProbe = defineProbe({
  reads: { observation: observeProbe },
  async run(server, { observation: { memory, provider, stated, jobReads } }) {
    const job = jobReads.at(-1);
    if (job && job.getField("status").value !== "completed")
      throwInconclusive("the job started by POST /v1/memories/{id}/observe did not reach status 'completed'", job);
    const hasBothEpisodes = (listed: Exchange): boolean =>
      [DOG_NAME, BOAT_NAME].every((token) => findRecordsWithText(token, listed).some(isEpisode));
    const recordListing = await listRecordsAfterIndexing(
      server,
      memory,
      (exchange) => !provider.keepsEpisodes || hasBothEpisodes(exchange),
    );
    return { memory, provider, stated, listed: requireSuccess(recordListing, "memories.record-list") };
  },
});

export const repeatedObserveProbe = defineProbe({
  changes: { observed: observedRecordsProbe },
  async run(server, { observed: { memory, provider } }) {
    // Listed again, because a consolidation may have forgotten the episode since.
    const recordsBefore = requireSuccess(await listRecordsAfterIndexing(server, memory), "memories.record-list");
    if (!findRecordsWithText(DOG_NAME, recordsBefore).some((record) => !provider.keepsEpisodes || isEpisode(record)))
      throwNotApplicable("the memory provider stored no record for the episode sent to POST /v1/memories/{id}/observe");
    await observeEpisodes(server, memory, [DATED_EPISODE]);
    return { before: recordsBefore, after: await listRecordsAfterIndexing(server, memory) };
  },
});

/** Erases every episode, so that no derived record has a remaining source. */
export const eraseEpisodesProbe = defineProbe({
  deletes: { observed: observedRecordsProbe },
  async run(server, { observed: { memory } }) {
    // A consolidation may have forgotten an episode, and a forgotten episode retains its text.
    const fullListing = await listRecordsAfterIndexing(server, memory, undefined, { include: "all" });
    const recordsBefore = fullListing.ok ? fullListing : await listRecordsAfterIndexing(server, memory);
    const episodes = getRecords(recordsBefore).filter(isEpisode);
    const ids = new Set(episodes.map((episode) => episode.getField("id").value));
    if (ids.size === 0 || findRecordsWithText(DOG_NAME, recordsBefore).every(isEpisode))
      throwNotApplicable("the memory provider stores no episode that has a derived record");
    const eraseExchange = requireErased(await eraseRecords(server, memory, ...ids));
    const isErasureVisible = (exchange: Exchange): boolean =>
      !isErasureComplete(eraseExchange) || !exchange.text.includes(DOG_NAME);
    return {
      erased: eraseExchange,
      after: await listRecordsAfterIndexing(server, memory, isErasureVisible, {
        include: fullListing.ok ? "all" : "active",
      }),
    };
  },
});
