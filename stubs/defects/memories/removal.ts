import {
  applyIf,
  createStatefulPatch,
  defineDefect,
  deleteField,
  type Json,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  patchServices,
  replaceWithError,
  type ServerPatch,
  setField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES, RECORD_ROUTES } from "../../patches/routes.ts";
import { ignoreQueryParameter } from "./helpers.ts";

/** Erased records disappear from every read except the one that `method` selects. */
function serveErasedRecords(method: "get" | "history"): ServerPatch {
  return createStatefulPatch(({ memories: { store, tree, views } }) => {
    const erasedRecords = new Map<string, Json>();
    return [
      overrideMethod("memories.store", "removeRecord", (original, version) => {
        erasedRecords.set(version.id, tree.findMemory(version.memoryId)?.records.get(version.id));
        original(version);
      }),
      method === "get"
        ? overrideMethod(
            "memories.records",
            "getRecord",
            (original, memory, id, request) => erasedRecords.get(id)?.head ?? original(memory, id, request),
          )
        : overrideMethod("memories.records", "getHistory", (original, actor, memory, id) =>
            erasedRecords.has(id)
              ? views.serializeRecords(actor, store.listVersions(erasedRecords.get(id)))
              : original(actor, memory, id),
          ),
    ];
  });
}

export default [
  defineDefect(
    "forget-answers-deleted",
    "memories.forget",
    mutateSuccessResponse(RECORD_ROUTES.forget, setField("status", "superseded")),
  ),
  defineDefect(
    "forgotten-record-not-found",
    "memories.forget-readable-by-id",
    mutateSuccessResponse(
      RECORD_ROUTES.read,
      applyIf({ status: "forgotten" }, replaceWithError(404, "memory_record_not_found")),
    ),
  ),
  defineDefect(
    "forgotten-record-in-graph",
    "memories.forget-leaves-reads",
    patchServices(({ memories: { access, graph, store } }) => {
      graph.listRecordsInScope = (actor, memory) =>
        access
          .getSearchScope(actor, memory)
          .flatMap((scopedMemory) => store.selectRecords(scopedMemory, { include: "all" }));
    }),
  ),
  defineDefect(
    "forgotten-record-recalled",
    "memories.forget-leaves-reads",
    mutateRequest(MEMORY_ROUTES.recall, setField("include", "all")),
  ),
  defineDefect(
    "record-list-ignores-include",
    "memories.record-list-include",
    ignoreQueryParameter(RECORD_ROUTES.list, "include"),
  ),
  defineDefect(
    "recall-ignores-include",
    "memories.recall-include",
    mutateRequest(MEMORY_ROUTES.recall, deleteField("include")),
  ),
  defineDefect(
    "forgotten-record-has-no-history",
    "memories.forget-keeps-trace",
    mutateSuccessResponse(
      RECORD_ROUTES.history,
      applyIf(({ body }) => body.data.at(-1).status === "forgotten", replaceWithError(404, "memory_record_not_found")),
    ),
  ),
  defineDefect(
    "erasure-without-unreachable",
    "memories.erase",
    mutateSuccessResponse(MEMORY_ROUTES.erase, deleteField("unreachable")),
  ),
  defineDefect("erased-record-still-read", "memories.erase-unreadable", serveErasedRecords("get")),
  defineDefect("erased-history-served-unreported", "memories.erase-honest", serveErasedRecords("history")),
];
