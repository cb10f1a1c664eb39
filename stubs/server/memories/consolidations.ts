import { generateId } from "../../../fixture/ids.ts";
import { estimateTokenCount } from "../tokens.ts";
import { createMemoryError, createMemoryItemNotFoundError } from "./errors.ts";
import {
  buildReference,
  type ConsolidationRun,
  createEmptyRecordData,
  type Memory,
  type RecordVersion,
  type RecordWriter,
  type StoredRecord,
} from "./model.ts";
import { MemoryService } from "./service.ts";
import { formatOptionalTimestamp, toSeconds } from "./units.ts";

const DEFAULT_BUDGET_TOKENS = 250_000;
const SCHEDULE_MS = 24 * 60 * 60 * 1000;

type ConsolidationChange = ConsolidationRun["changes"][number];

/**
 * Background consolidation. A run writes a note for each unprocessed episode, links the facts derived from the
 * episode to that note, and forgets those that duplicate an earlier fact.
 */
export class ConsolidationService extends MemoryService {
  runMs = 300;

  startRun(memory: Memory, trigger: ConsolidationRun["trigger"], limit = DEFAULT_BUDGET_TOKENS): ConsolidationRun {
    const progress = { finishedAt: null, episodes: 0, through: null, tokens: 0, changes: [], reverted: false };
    const run: ConsolidationRun = {
      id: generateId("hcon_"),
      status: "running",
      trigger,
      startedAt: this.getNowMs(),
      limit,
      ...progress,
    };
    memory.runs.push(run);
    this.memoryServices.timers.scheduleAction(this.runMs, () => this.executeRun(memory, run));
    return run;
  }

  /** Called at the end of each turn, so that an idle server needs no timer. */
  startRunIfDue(memory: Memory): void {
    const lastRunStartMs = memory.runs.at(-1)?.startedAt ?? memory.createdAt;
    const isDue = this.getNowMs() - lastRunStartMs >= SCHEDULE_MS;
    if (isDue && this.memoryServices.providers.supportsFeature(memory, "consolidation"))
      this.startRun(memory, "schedule");
  }

  isRunning(memory: Memory): boolean {
    return memory.runs.some(({ status }) => status === "running");
  }

  listRuns(memory: Memory): ConsolidationRun[] {
    return memory.runs.toReversed();
  }

  requireRun(memory: Memory, id: string): ConsolidationRun {
    const run = memory.runs.find((candidate) => candidate.id === id);
    if (!run) throw createMemoryItemNotFoundError("consolidation run");
    return run;
  }

  executeRun(memory: Memory, run: ConsolidationRun): void {
    for (const episode of this.listPendingEpisodes(memory)) {
      const tokenCost = estimateTokenCount(this.memoryServices.content.getText(episode.head));
      if (!this.isWithinBudget(run, tokenCost)) break;
      this.consolidateEpisode(memory, run, episode.head);
      episode.consolidated = true;
      run.episodes += 1;
      run.tokens += tokenCost;
      run.through = episode.head.writtenAt;
    }
    run.status = this.listPendingEpisodes(memory).length > 0 ? "stopped" : "completed";
    run.finishedAt = this.getNowMs();
  }

  listPendingEpisodes(memory: Memory): StoredRecord[] {
    return [...memory.records.values()].filter(
      ({ head, consolidated }) => head.type === "episode" && head.status === "active" && !consolidated,
    );
  }

  isWithinBudget(run: ConsolidationRun, cost: number): boolean {
    return run.tokens + cost <= run.limit;
  }

  consolidateEpisode(memory: Memory, run: ConsolidationRun, episode: RecordVersion): void {
    const { content, erasure, store } = this.memoryServices;
    const writer = this.buildWriter(memory, run);
    const facts = erasure.findDerivedRecords(episode).filter((fact) => this.canRewriteRecord(memory, fact));
    const summary = {
      ...createEmptyRecordData(),
      title: "Summary of an episode",
      content: content.buildTextParts(content.getText(episode)),
      references: [buildReference(episode, "derived_from")],
    };
    const note = store.addRecord(memory, "note", summary, writer).head;
    run.changes.push({ kind: "created", record: note });
    for (const fact of facts) {
      const record = store.requireRecord(memory, fact.id);
      const isDuplicate = this.isDuplicateFact(memory, fact);
      if (isDuplicate) store.forgetRecord(record);
      else store.appendVersion(record, { references: [...fact.references, buildReference(note, "part_of")] }, writer);
      run.changes.push({ kind: isDuplicate ? "forgotten" : "superseded", record: fact });
    }
  }

  /** Records written by a member are never modified. */
  canRewriteRecord(memory: Memory, record: RecordVersion): boolean {
    return record.memoryId === memory.id && record.status === "active" && record.writtenBy.kind === "provider";
  }

  isDuplicateFact(memory: Memory, fact: RecordVersion): boolean {
    const firstMatchingFact = this.memoryServices.store
      .listActiveRecords(memory)
      .find(({ type, title }) => type === "fact" && title === fact.title);
    return firstMatchingFact?.id !== fact.id;
  }

  buildWriter(memory: Memory, run: ConsolidationRun): RecordWriter {
    return { kind: "provider", id: memory.provider, consolidation_id: run.id };
  }

  /** The record versions that `run` produced, excluding erased records. */
  listChangedVersions(memory: Memory, run: ConsolidationRun): RecordVersion[] {
    const { store } = this.memoryServices;
    return run.changes.flatMap(({ kind, record: { id, version } }) => {
      const record = store.findRecord(memory, id);
      const resultVersion = kind === "superseded" ? version + 1 : version;
      return record ? store.listVersions(record).filter((candidate) => candidate.version === resultVersion) : [];
    });
  }

  revertRun(memory: Memory, run: ConsolidationRun): ConsolidationRun {
    if (run.status === "running") throw createMemoryError("memory_busy", "The run has not ended.");
    if (!run.reverted) for (const change of run.changes) this.undoChange(memory, run, change);
    run.reverted = true;
    return run;
  }

  undoChange(memory: Memory, run: ConsolidationRun, { kind, record: before }: ConsolidationChange): void {
    const { store } = this.memoryServices;
    const record = store.findRecord(memory, before.id);
    if (!record) return;
    if (kind === "created") store.forgetRecord(record);
    else store.appendVersion(record, before, this.buildWriter(memory, run));
  }

  serializeRun(memory: Memory, run: ConsolidationRun): Record<string, unknown> {
    const countChanges = (kind: ConsolidationChange["kind"]): number =>
      run.changes.filter((change) => change.kind === kind).length;
    return {
      id: run.id,
      object: "memory.consolidation",
      memory_id: memory.id,
      status: run.status,
      trigger: run.trigger,
      started_at: toSeconds(run.startedAt),
      finished_at: toSeconds(run.finishedAt),
      read: { episodes: run.episodes, through: formatOptionalTimestamp(run.through) },
      changes: {
        created: countChanges("created"),
        superseded: countChanges("superseded"),
        forgotten: countChanges("forgotten"),
      },
      usage: { input_tokens: run.tokens, output_tokens: 0 },
      budget: { limit: run.limit, unit: "tokens", exhausted: run.status === "stopped" },
      written_by: { kind: "provider", id: memory.provider },
      error: "",
    };
  }
}
