import type { Services } from "../services.ts";
import { MemoryAccessService } from "./access.ts";
import { ConsolidationService } from "./consolidations.ts";
import { RecordContentService } from "./content.ts";
import { ErasureService } from "./erasure.ts";
import { FactService } from "./facts.ts";
import { GrantService } from "./grants.ts";
import { GraphService } from "./graph.ts";
import { MemoryIdempotencyService } from "./idempotency.ts";
import { MemoryListingService } from "./listings.ts";
import { MemberService } from "./members.ts";
import { ObservationService } from "./observations.ts";
import { PrimingService } from "./priming.ts";
import { ProviderService } from "./providers.ts";
import { QueryService } from "./queries.ts";
import { RecallService } from "./recall.ts";
import { RecordService } from "./records.ts";
import { ReferenceService } from "./references.ts";
import { MemorySettingsService } from "./settings.ts";
import { SignalService } from "./signals.ts";
import { SnapshotService } from "./snapshots.ts";
import { RecordStoreService } from "./store.ts";
import { TimerService } from "./timers.ts";
import { MemoryToolService } from "./tools.ts";
import { MemoryTreeService } from "./tree.ts";
import { MemoryTurnService } from "./turns.ts";
import { RecordTypeService } from "./types.ts";
import { MemoryViewService } from "./views.ts";

/** The services of the Memories chapter, at `services.memories`. */
export interface MemoryServices {
  members: MemberService;
  providers: ProviderService;
  access: MemoryAccessService;
  tree: MemoryTreeService;
  listings: MemoryListingService;
  grants: GrantService;
  views: MemoryViewService;
  store: RecordStoreService;
  records: RecordService;
  content: RecordContentService;
  references: ReferenceService;
  facts: FactService;
  types: RecordTypeService;
  erasure: ErasureService;
  observations: ObservationService;
  snapshots: SnapshotService;
  consolidations: ConsolidationService;
  signals: SignalService;
  recall: RecallService;
  graph: GraphService;
  queries: QueryService;
  settings: MemorySettingsService;
  priming: PrimingService;
  tools: MemoryToolService;
  turns: MemoryTurnService;
  replays: MemoryIdempotencyService;
  timers: TimerService;
}

export function createMemoryServices(services: Services): MemoryServices {
  return {
    members: new MemberService(services),
    providers: new ProviderService(services),
    access: new MemoryAccessService(services),
    tree: new MemoryTreeService(services),
    listings: new MemoryListingService(services),
    grants: new GrantService(services),
    views: new MemoryViewService(services),
    store: new RecordStoreService(services),
    records: new RecordService(services),
    content: new RecordContentService(services),
    references: new ReferenceService(services),
    facts: new FactService(services),
    types: new RecordTypeService(services),
    erasure: new ErasureService(services),
    observations: new ObservationService(services),
    snapshots: new SnapshotService(services),
    consolidations: new ConsolidationService(services),
    signals: new SignalService(services),
    recall: new RecallService(services),
    graph: new GraphService(services),
    queries: new QueryService(services),
    settings: new MemorySettingsService(services),
    priming: new PrimingService(services),
    tools: new MemoryToolService(services),
    turns: new MemoryTurnService(services),
    replays: new MemoryIdempotencyService(services),
    timers: new TimerService(services),
  };
}
