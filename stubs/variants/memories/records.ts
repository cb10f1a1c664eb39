import { randomUUID } from "node:crypto";
import {
  applyIf,
  createStatefulPatch,
  defineVariant,
  type Json,
  mutateSuccessResponse,
  overrideMethod,
  overrideProvider,
  setHeader,
  updateField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES, RECORD_ROUTES } from "../../patches/routes.ts";

const INDEX_LAG_MS = 3_000;
const PAGE_SIZE = 2;

function createOpaqueId(): string {
  return `${randomUUID().toUpperCase()}:1`;
}

export default [
  defineVariant(
    "opaque-memory-ids",
    overrideMethod("memories.tree", "createMemoryId", createOpaqueId),
    overrideMethod("memories.store", "createRecordId", createOpaqueId),
  ),
  defineVariant(
    "memory-index-lags",
    createStatefulPatch(({ memories: { store } }, clock) => {
      const isIndexed = (memory: Json, id: string): boolean =>
        store
          .listVersions(store.requireRecord(memory, id))
          .some(({ writtenAt }) => writtenAt + INDEX_LAG_MS < clock.now());
      return overrideMethod("memories.recall", "listCandidates", (original, memory, request) =>
        original(memory, request).filter(({ id }) => isIndexed(memory, id)),
      );
    }),
  ),
  defineVariant(
    "recall-by-meaning-returns-everything",
    overrideMethod("memories.signals", "computeSimilarity", (original, record, query) =>
      Math.max(original(record, query), 0.01),
    ),
  ),
  defineVariant(
    "record-times-in-whole-seconds",
    overrideMethod("memories.views", "serializeTime", (original, record) =>
      JSON.parse(JSON.stringify(original(record)).replace(/(\.\d+)?Z/g, "+00:00")),
    ),
  ),
  defineVariant(
    "records-without-validity",
    overrideProvider({ holds: false }),
    overrideMethod("memories.views", "serializeTime", (original, record) => ({
      ...original(record),
      valid_from: null,
      valid_to: null,
    })),
  ),
  defineVariant(
    "readable-reference-not-marked-available",
    overrideMethod(
      "memories.references",
      "serializeReference",
      (original, actor, reference): Json =>
        original(actor, reference).available ? reference : original(actor, reference),
    ),
  ),
  defineVariant(
    "erasure-owns-up-to-copies",
    mutateSuccessResponse(
      MEMORY_ROUTES.erase,
      updateField("unreachable", (_, { body }) => body.erased),
    ),
  ),
  defineVariant(
    "part-bytes-as-octet-stream",
    mutateSuccessResponse(RECORD_ROUTES.partBytes, setHeader("content-type", "application/octet-stream")),
  ),
  defineVariant(
    "memory-listings-in-short-pages",
    overrideMethod("memories.records", "selectRecords", (original, memory, request) =>
      original(memory, request).toReversed(),
    ),
    overrideMethod("memories.records", "listRecords", (original, actor, memory, request) =>
      original(actor, memory, { ...request, limit: Math.min(request.limit, PAGE_SIZE) }),
    ),
    mutateSuccessResponse(
      MEMORY_ROUTES.list,
      applyIf(
        ({ call, body }) => call.url.searchParams.has("ancestor") && body.data.length > PAGE_SIZE,
        updateField("", ({ data }) => ({ data: data.slice(0, PAGE_SIZE), next: data[PAGE_SIZE].id })),
      ),
    ),
  ),
];
