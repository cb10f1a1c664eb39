import { createMemoryError } from "./errors.ts";
import { type Actor, FACTS_VERSION, type Memory, type RecordWriter } from "./model.ts";
import { MemoryService } from "./service.ts";

export const RECALL_SIGNALS = ["query", "text", "filters"] as const;
export type RecallSignal = (typeof RECALL_SIGNALS)[number];
type HistoryMode = "versions" | "snapshots" | "none";

/** A capability document. A memory supports exactly the features that its provider's document declares. */
export interface Provider {
  id: string;
  isolation: "container" | "enforced_filter";
  derivation: "write_time" | "background" | "agent" | "none";
  observe: { keeps_episodes: boolean; answers: "records" | "job" };
  recall: { signals: RecallSignal[]; abstain: boolean };
  history: { content: HistoryMode; structure: HistoryMode };
  revise: "native" | "emulated" | false;
  forget: "native" | "emulated";
  erase?: { unreachable: "reported" };
  prime?: boolean;
  holds?: boolean;
  consolidate: "runs" | "trigger" | false;
  queries: { named: boolean; free?: { languages: string[]; write: boolean } };
  types: boolean;
  graph: { entities: "derived" | "stated" | "none" };
  content: { media: string[]; bytes: "kept"; describes: string[] };
}

export const QUERY_LANGUAGE = "words";

const createFullProvider = (): Provider => ({
  id: "native",
  isolation: "container",
  derivation: "write_time",
  observe: { keeps_episodes: true, answers: "records" },
  recall: { signals: [...RECALL_SIGNALS], abstain: true },
  history: { content: "versions", structure: "versions" },
  revise: "native",
  forget: "native",
  erase: { unreachable: "reported" },
  prime: true,
  holds: true,
  consolidate: "runs",
  queries: { named: true, free: { languages: [QUERY_LANGUAGE], write: false } },
  types: true,
  graph: { entities: "stated" },
  content: { media: ["text/*", "image/*"], bytes: "kept", describes: ["image/*"] },
});

/** A provider with only the features that the chapter requires. */
const createMinimalProvider = (): Provider => ({
  id: "least",
  isolation: "container",
  derivation: "none",
  observe: { keeps_episodes: false, answers: "records" },
  recall: { signals: ["text"], abstain: false },
  history: { content: "none", structure: "none" },
  revise: false,
  forget: "native",
  prime: false,
  holds: false,
  consolidate: false,
  queries: { named: false },
  types: false,
  graph: { entities: "none" },
  content: { media: ["text/*"], bytes: "kept", describes: [] },
});

const FEATURE_PREDICATES = {
  revise: (provider) => provider.revise !== false,
  erase: (provider) => provider.erase !== undefined,
  history: (provider) => provider.history.content === "versions",
  snapshots: (provider) => provider.history.content !== "none",
  entities: (provider) => provider.graph.entities !== "none",
  consolidation: (provider) => provider.consolidate !== false,
  "consolidation runs": (provider) => provider.consolidate === "runs",
  "named queries": (provider) => provider.queries.named,
  "free queries": (provider) => provider.queries.free !== undefined,
  "free queries that write": (provider) => provider.queries.free?.write === true,
  "type operations": (provider) => provider.types,
} satisfies Record<string, (provider: Provider) => boolean>;
export type ProviderFeature = keyof typeof FEATURE_PREDICATES;

export class ProviderService extends MemoryService {
  /** The first provider is the default for a root memory without `provider`. */
  connected: Provider[] = [createFullProvider(), createMinimalProvider()];

  listProviders(actor: Actor): Provider[] {
    if (actor.caller.version >= FACTS_VERSION) return this.connected;
    return this.connected.map(({ prime, holds, ...legacyFields }) => legacyFields);
  }

  requireProvider(id: string | undefined): Provider {
    const provider = this.connected.find((candidate) => id === undefined || candidate.id === id);
    if (!provider) throw createMemoryError("memory_unavailable", "No such memory provider is connected.");
    return provider;
  }

  getProvider(memory: Memory): Provider {
    return this.requireProvider(memory.provider);
  }

  supportsFeature(memory: Memory, feature: ProviderFeature): boolean {
    return FEATURE_PREDICATES[feature](this.getProvider(memory));
  }

  requireFeature(memory: Memory, feature: ProviderFeature): void {
    if (this.supportsFeature(memory, feature)) return;
    throw createMemoryError("memory_unsupported", `The provider ${memory.provider} does not offer ${feature}.`);
  }

  supportsAsOf(memory: Memory, timestampMs: number): boolean {
    return (
      this.supportsFeature(memory, "history") ||
      memory.snapshots.some((snapshot) => Date.parse(snapshot.at) === timestampMs)
    );
  }

  buildProviderWriter(memory: Memory, principal: string): RecordWriter {
    return { kind: "provider", id: memory.provider, on_behalf_of: principal };
  }
}
