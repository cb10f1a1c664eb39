import type { Version } from "../../../src/protocol/versions.ts";
import type { Caller } from "../access/auth.ts";

export const PRIVILEGES = ["read", "write", "create", "delete"] as const;
export type Privilege = (typeof PRIVILEGES)[number];

/** The version that introduced `holds`, `contradicts`, standing records and the extended job object. */
export const FACTS_VERSION: Version = "2026-10-19";

/** A person or an agent making a call. */
export interface Actor {
  id: string;
  type: "human" | "agent";
  /** The request on which it acts. For an agent, the one that started its task. */
  caller: Caller;
}

export const getPrincipal = (actor: Actor): string => `member:${actor.id}`;

export interface Grant {
  id: string;
  principal: string;
  privileges: Privilege[];
}

/** A node of the memory tree. It owns all its data, so deleting it leaves no orphans. */
export interface Memory {
  id: string;
  name: string;
  description: string;
  parentId: string | null;
  restricted: boolean;
  provider: string;
  creator: string;
  createdAt: number;
  updatedAt: number;
  grants: Grant[];
  records: Map<string, StoredRecord>;
  queries: Map<string, NamedQuery>;
  snapshots: Snapshot[];
  jobs: Map<string, Job>;
  runs: ConsolidationRun[];
}

export interface ContentPart {
  type: string;
  text?: string;
  text_source?: "stated" | "derived";
  file?: { id: string; name: string; media_type: string; bytes: number };
}

export interface RecordReference {
  rel?: string;
  memory_id: string;
  record_id: string;
}

export interface RecordWriter {
  kind: "member" | "provider";
  id: string;
  type?: Actor["type"];
  on_behalf_of?: string;
  consolidation_id?: string;
}

/** The client-writable fields of one record version. */
export interface RecordData {
  title?: string;
  content: ContentPart[];
  /** The bytes of the file parts, by file id. */
  files: Map<string, Uint8Array>;
  attributes: Record<string, unknown>;
  references: RecordReference[];
  validFrom: string | null;
  validTo: string | null;
}

export const createEmptyRecordData = (): RecordData => ({
  content: [],
  files: new Map(),
  attributes: {},
  references: [],
  validFrom: null,
  validTo: null,
});

export interface RecordVersion extends RecordData {
  id: string;
  memoryId: string;
  type: string;
  version: number;
  status: "active" | "superseded" | "forgotten";
  writtenAt: number;
  invalidatedAt: number | null;
  writtenBy: RecordWriter;
}

export interface StoredRecord {
  head: RecordVersion;
  /** Oldest first. */
  previousVersions: RecordVersion[];
  /** The hash of an observed episode, for deduplication. */
  fingerprint?: string;
  consolidated?: boolean;
}

export const buildReference = (record: RecordVersion, rel: string): RecordReference => ({
  rel,
  memory_id: record.memoryId,
  record_id: record.id,
});

export interface NamedQuery {
  name: string;
  description: string;
  params: Record<string, unknown>;
  requires: "read" | "write";
  language: string;
  body: string;
}

export interface Snapshot {
  id: string;
  object: "memory.snapshot";
  memory_id: string;
  name: string;
  message: string;
  at: string;
}

export interface Job {
  id: string;
  status: "queued" | "running" | "completed";
  recordIds: string[];
  createdAt: number;
  startedAt: number | null;
  finishedAt: number | null;
}

export interface ConsolidationRun {
  id: string;
  status: "running" | "completed" | "stopped";
  trigger: "manual" | "schedule";
  startedAt: number;
  finishedAt: number | null;
  episodes: number;
  through: number | null;
  tokens: number;
  limit: number;
  /** Each record's version before the run changed it; for a created record, its first version. */
  changes: { kind: "created" | "superseded" | "forgotten"; record: RecordVersion }[];
  reverted: boolean;
}
