import { hash } from "node:crypto";
import { generateId } from "../../../fixture/ids.ts";
import { createMemoryItemNotFoundError } from "./errors.ts";
import {
  type Actor,
  buildReference,
  createEmptyRecordData,
  FACTS_VERSION,
  getPrincipal,
  type Job,
  type Memory,
  type RecordData,
} from "./model.ts";
import { MAX_TITLE_LENGTH, type Requests } from "./requests.ts";
import { MemoryService } from "./service.ts";
import { formatTimestamp, toSeconds } from "./units.ts";
import type { RecordView } from "./views.ts";

type Episode = Requests["observe"]["episodes"][number];
type JobView = { id: string; status: Job["status"] | "pending"; [member: string]: unknown };

/** Episodes, the facts that the provider derives from them, and the jobs of an asynchronous provider. */
export class ObservationService extends MemoryService {
  /** How long a job stays queued, and then running. */
  jobStepMs = 200;

  observeEpisodes(actor: Actor, memory: Memory, request: Requests["observe"]): { data: RecordView[]; job?: JobView } {
    const { store, views } = this.memoryServices;
    // Every episode is validated before any is stored, so a rejected request writes nothing.
    const episodes = request.episodes.map((episode) => ({
      recordData: this.parseEpisode(actor, memory, episode),
      fingerprint: this.computeFingerprint(episode),
    }));
    const writeEpisodes = (): string[] =>
      episodes.flatMap(({ recordData, fingerprint }) => this.writeEpisode(actor, memory, recordData, fingerprint));
    if (this.shouldDeferToJob(memory))
      return { data: [], job: this.serializeJob(actor, memory, this.startJob(memory, writeEpisodes)) };
    return { data: views.serializeRecords(actor, store.getLatestVersions(memory, writeEpisodes())) };
  }

  shouldDeferToJob(memory: Memory): boolean {
    return this.memoryServices.providers.getProvider(memory).observe.answers === "job";
  }

  parseEpisode(actor: Actor, memory: Memory, episode: Episode): RecordData {
    const recordData = this.memoryServices.records.mergeRecordData(actor, memory, episode, createEmptyRecordData());
    return { ...recordData, validFrom: recordData.validFrom ?? formatTimestamp(this.getNowMs()) };
  }

  computeFingerprint({ content, time, attributes }: Episode): string {
    return hash("sha256", JSON.stringify([content, time, attributes]));
  }

  hasEpisode(memory: Memory, fingerprint: string): boolean {
    return [...memory.records.values()].some(
      (record) => record.fingerprint === fingerprint && record.head.status === "active",
    );
  }

  /** Returns the ids of the records written. */
  writeEpisode(actor: Actor, memory: Memory, episode: RecordData, fingerprint: string): string[] {
    const { providers, records, store } = this.memoryServices;
    if (this.hasEpisode(memory, fingerprint)) return [];
    const storedEpisodes = this.shouldStoreEpisodes(memory)
      ? [store.addRecord(memory, "episode", episode, records.buildWriter(actor))]
      : [];
    const references = storedEpisodes.map(({ head }) => buildReference(head, "derived_from"));
    const writer = providers.buildProviderWriter(memory, getPrincipal(actor));
    const derivedFacts = this.deriveFacts(memory, episode).map((fact) =>
      store.addRecord(memory, "fact", { ...fact, references }, writer),
    );
    const writtenRecords = [...storedEpisodes, ...derivedFacts];
    for (const record of writtenRecords) record.fingerprint = fingerprint;
    return writtenRecords.map(({ head }) => head.id);
  }

  shouldStoreEpisodes(memory: Memory): boolean {
    return this.memoryServices.providers.getProvider(memory).observe.keeps_episodes;
  }

  /** Without a model, the only fact derived from an episode is its first line. */
  deriveFacts(memory: Memory, episode: RecordData): RecordData[] {
    const [line] = this.memoryServices.content.getText(episode).split("\n");
    if (!line || this.memoryServices.providers.getProvider(memory).derivation === "none") return [];
    const title = [...line].slice(0, MAX_TITLE_LENGTH).join("");
    return [{ ...createEmptyRecordData(), title, validFrom: episode.validFrom }];
  }

  startJob(memory: Memory, writeEpisodes: () => string[]): Job {
    const timestamps = { createdAt: this.getNowMs(), startedAt: null, finishedAt: null };
    const job: Job = { id: generateId("hjob_"), status: "queued", recordIds: [], ...timestamps };
    memory.jobs.set(job.id, job);
    this.memoryServices.timers.scheduleAction(this.jobStepMs, () => {
      Object.assign(job, { status: "running", startedAt: this.getNowMs() });
      this.memoryServices.timers.scheduleAction(this.jobStepMs, () => {
        Object.assign(job, { status: "completed", recordIds: writeEpisodes(), finishedAt: this.getNowMs() });
      });
    });
    return job;
  }

  getJob(memory: Memory, id: string): Job {
    const job = memory.jobs.get(id);
    if (!job) throw createMemoryItemNotFoundError("job");
    return job;
  }

  serializeJob(actor: Actor, memory: Memory, job: Job): JobView {
    const { store, views } = this.memoryServices;
    const data = views.serializeRecords(actor, store.getLatestVersions(memory, job.recordIds));
    const view = { object: "memory.job", id: job.id, status: job.status, error: "", data };
    if (actor.caller.version < FACTS_VERSION)
      return { ...view, status: job.status === "completed" ? "completed" : "pending" };
    return {
      ...view,
      memory_id: memory.id,
      // A derived fact has no `holds`, so writing it ends and links nothing.
      closed: [],
      conflicts: [],
      created_at: toSeconds(job.createdAt),
      started_at: toSeconds(job.startedAt),
      finished_at: toSeconds(job.finishedAt),
    };
  }
}
