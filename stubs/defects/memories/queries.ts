import {
  defineDefect,
  deleteField,
  mutateSuccessResponse,
  overrideMethod,
  patchMemoryServices,
  patchServices,
  renameField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES } from "../../patches/routes.ts";
import { enableUndeclaredFeature } from "./helpers.ts";

const searchDescendantsPatch = patchServices(({ memories: { access, queries } }) => {
  queries.getSearchScope = (actor, memory) => access.getSearchScope(actor, memory);
});

export default [
  defineDefect(
    "named-query-not-replaced",
    "memories.query-define",
    overrideMethod(
      "memories.queries",
      "defineQuery",
      (original, memory, name, request) => memory.queries.get(name) ?? original(memory, name, request),
    ),
  ),
  defineDefect(
    "named-queries-listed-without-params",
    "memories.query-list",
    mutateSuccessResponse(MEMORY_ROUTES.queries, deleteField("data.*.params")),
  ),
  defineDefect(
    "named-query-answers-a-list",
    "memories.query-run",
    mutateSuccessResponse(MEMORY_ROUTES.namedQuery, renameField("results", "data")),
  ),
  defineDefect(
    "named-query-params-unchecked",
    "memories.query-params-mismatch",
    overrideMethod("memories.queries", "validateParams", () => {}),
  ),
  defineDefect(
    "queries-search-descendants",
    "memories.query-confined memories.free-query-confined",
    searchDescendantsPatch,
  ),
  defineDefect(
    "free-query-without-degraded",
    "memories.free-query-run",
    mutateSuccessResponse(MEMORY_ROUTES.freeQuery, deleteField("degraded")),
  ),
  defineDefect(
    "free-query-writes-undeclared",
    "memories.free-query-read-only",
    enableUndeclaredFeature("free queries that write"),
  ),
  defineDefect(
    "replaced-query-keeps-its-params",
    "memories.query-define",
    overrideMethod("memories.queries", "defineQuery", (original, memory, name, request) =>
      original(memory, name, { ...request, params: memory.queries.get(name)?.params ?? request.params }),
    ),
  ),
  defineDefect(
    "free-query-stores-its-statement",
    "memories.free-query-read-only",
    patchMemoryServices(({ records }) =>
      overrideMethod("memories.queries", "runFreeQuery", (original, actor, memory, request) => {
        const result = original(actor, memory, request);
        records.rememberRecord(actor, memory, { type: "note", content: request.statement });
        return result;
      }),
    ),
  ),
];
