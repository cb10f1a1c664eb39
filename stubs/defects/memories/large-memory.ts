import {
  applyIf,
  defineDefect,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  sliceField,
} from "../../patches/index.ts";
import { RECORD_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "record-listing-ends-at-50",
    "memories.record-list",
    mutateSuccessResponse(RECORD_ROUTES.list, sliceField("data", 0, 50)),
  ),
  defineDefect(
    "graph-and-prime-scan-50-newest",
    "memories.graph-whole memories.prime-standing-only",
    overrideMethod("memories.store", "listActiveRecords", (original, memory) => original(memory).slice(-50)),
  ),
  defineDefect(
    "recall-types-applied-after-limit",
    "memories.recall-types",
    overrideMethod("memories.recall", "listCandidates", (original, memory, request) =>
      request.types
        ? original(memory, { ...request, types: null })
            .slice(0, request.limit * 4)
            .filter(({ type }) => request.types?.includes(type))
        : original(memory, request),
    ),
  ),
  defineDefect(
    "filter-with-falsy-value-ignored",
    "memories.recall-filters",
    overrideMethod(
      "memories.signals",
      "matchesFilter",
      (original, record, filter) => ("value" in filter && !filter.value) || original(record, filter),
    ),
  ),
  defineDefect(
    "record-cursor-drops-include",
    "memories.record-list-paging",
    mutateRequest(
      RECORD_ROUTES.list,
      applyIf(
        ({ call }) => call.url.searchParams.has("cursor"),
        ({ call }) => call.url.searchParams.delete("include"),
      ),
    ),
  ),
];
