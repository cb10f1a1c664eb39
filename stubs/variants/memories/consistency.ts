import {
  applyIf,
  backgroundDerivationPatch,
  createStatefulPatch,
  defineVariant,
  type Json,
  mutateSuccessResponse,
  overrideMethod,
  patchMemoryServices,
  patchServices,
  setField,
  sliceField,
  updateField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES } from "../../patches/routes.ts";
import type { Memory } from "../../server/memories/model.ts";

const DERIVATION_LAG_MS = 60_000;

export default [
  defineVariant(
    "derivation-job-takes-60s",
    backgroundDerivationPatch,
    patchServices(({ memories: { observations } }) => {
      observations.jobStepMs = DERIVATION_LAG_MS / 2;
    }),
  ),
  defineVariant(
    "episodes-listed-after-60s",
    createStatefulPatch((_, clock) =>
      overrideMethod("memories.records", "selectRecords", (original, memory, request) =>
        original(memory, request).filter(
          ({ type, writtenAt }) => type !== "episode" || writtenAt + DERIVATION_LAG_MS < clock.now(),
        ),
      ),
    ),
  ),
  defineVariant(
    "record-ids-unique-within-a-memory",
    patchMemoryServices(({ store }) => {
      const recordCounts = new Map<Memory, number>();
      return overrideMethod("memories.store", "addRecord", (original, memory, ...rest) => {
        const serialNumber = (recordCounts.get(memory) ?? 0) + 1;
        recordCounts.set(memory, serialNumber);
        store.createRecordId = () => `hrec_${serialNumber}`;
        return original(memory, ...rest);
      });
    }),
  ),
  defineVariant(
    "recall-degraded-to-one-result",
    mutateSuccessResponse(
      MEMORY_ROUTES.recall,
      applyIf(
        ({ body }) => body.results.length > 1,
        sliceField("results", 0, 1),
        updateField("degraded", (entries: Json) => [...entries, "index:shard_unavailable"]),
      ),
    ),
  ),
  defineVariant(
    "graph-truncated-to-one-node",
    mutateSuccessResponse(
      MEMORY_ROUTES.graph,
      applyIf(
        ({ body }) => body.nodes.length > 1,
        sliceField("nodes", 0, 1),
        setField("edges", []),
        setField("truncated", true),
      ),
    ),
  ),
  defineVariant(
    "prime-truncated-to-one-record",
    mutateSuccessResponse(
      MEMORY_ROUTES.prime,
      applyIf(({ body }) => body.records.length > 1, sliceField("records", 0, 1), setField("truncated", true)),
    ),
  ),
];
