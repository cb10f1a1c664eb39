import {
  applyIf,
  defineDefect,
  deleteField,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  patchMemoryServices,
  renameField,
  setField,
  updateField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES } from "../../patches/routes.ts";
import { applyBodyDefaults } from "./helpers.ts";

export default [
  defineDefect(
    "empty-recall-without-results",
    "memories.recall-answer",
    mutateSuccessResponse(
      MEMORY_ROUTES.recall,
      applyIf(({ body }) => body.results.length === 0, deleteField("abstain")),
    ),
  ),
  defineDefect(
    "recall-by-meaning-finds-nothing",
    "memories.recall-query",
    overrideMethod("memories.signals", "computeSimilarity", () => 0),
  ),
  defineDefect(
    "recall-by-words-matches-all",
    "memories.recall-text",
    overrideMethod("memories.signals", "containsAllTerms", () => true),
  ),
  defineDefect(
    "recall-filter-matches-all",
    "memories.recall-filters",
    overrideMethod("memories.signals", "matchesFilter", () => true),
  ),
  defineDefect(
    "recall-or-taken-as-and",
    "memories.recall-filters-combined",
    mutateRequest(
      MEMORY_ROUTES.recall,
      applyIf(({ body }) => body.filters?.or, renameField("filters.or", "and")),
    ),
  ),
  defineDefect(
    "recall-drops-filters-beside-words",
    "memories.recall-signals-fused",
    mutateRequest(
      MEMORY_ROUTES.recall,
      applyIf(({ body }) => body.text, deleteField("filters")),
    ),
  ),
  defineDefect(
    "recall-skips-titles",
    "memories.title-searched",
    overrideMethod("memories.signals", "getSearchableText", (original, record) =>
      original({ ...record, title: undefined }),
    ),
  ),
  defineDefect(
    "recall-why-names-every-signal",
    "memories.recall-why",
    mutateSuccessResponse(
      MEMORY_ROUTES.recall,
      updateField("results.*.why", (why) => (why.includes("contradicts") ? why : ["query", "text", "filters"])),
    ),
  ),
  defineDefect(
    "recall-stops-at-children",
    "memories.recall-subtree",
    applyBodyDefaults(MEMORY_ROUTES.recall, { depth: 1 }),
  ),
  defineDefect(
    "recall-depth-zero-taken-as-none",
    "memories.recall-depth",
    mutateRequest(MEMORY_ROUTES.recall, applyIf({ depth: 0 }, deleteField("depth"))),
  ),
  defineDefect(
    "recall-searches-parent",
    "memories.recall-never-up",
    patchMemoryServices(({ tree }) =>
      overrideMethod("memories.recall", "getSearchScope", (original, actor, memory, request) =>
        [tree.findParent(memory) ?? [], original(actor, memory, request)].flat(),
      ),
    ),
  ),
  defineDefect(
    "recall-result-names-memory-asked",
    "memories.recall-result-memory",
    mutateSuccessResponse(
      MEMORY_ROUTES.recall,
      updateField("results.*.memory.id", (_, { call }) => call.url.pathname.split("/")[3]),
    ),
  ),
  defineDefect(
    "recall-parent-null-on-root",
    "memories.recall-parent",
    mutateSuccessResponse(
      MEMORY_ROUTES.recall,
      updateField("", (body) => ({ parent: null, ...body })),
    ),
  ),
  defineDefect(
    "recall-children-undescribed",
    "memories.recall-children",
    mutateSuccessResponse(MEMORY_ROUTES.recall, deleteField("children.*.description")),
  ),
  defineDefect(
    "recall-without-signal-answered",
    "memories.recall-needs-a-signal",
    overrideMethod("memories.recall", "requireSignal", () => {}),
  ),
  defineDefect(
    "declared-signal-degraded",
    "memories.provider-signal-gap",
    mutateSuccessResponse(
      MEMORY_ROUTES.recall,
      applyIf(({ call }) => call.body.query, setField("degraded", ["query:not_supported"])),
    ),
  ),
  defineDefect(
    "recall-ignores-types",
    "memories.recall-types",
    mutateRequest(MEMORY_ROUTES.recall, deleteField("types")),
  ),
  defineDefect(
    "recall-ignores-limit",
    "memories.recall-limit",
    mutateRequest(MEMORY_ROUTES.recall, deleteField("limit")),
  ),
  defineDefect(
    "recall-limit-for-each-memory",
    "memories.recall-limit",
    overrideMethod("memories.recall", "rankHits", (original, hits, limit) =>
      [...new Set(hits.map(({ record }) => record.memoryId))].flatMap((id) =>
        original(
          hits.filter(({ record }) => record.memoryId === id),
          limit,
        ),
      ),
    ),
  ),
  defineDefect(
    "recall-serves-superseded-version",
    "memories.recall-include",
    overrideMethod("memories.recall", "listCandidates", (original, memory, request) =>
      original(memory, request).map((record) => ({
        ...record,
        content: (memory.records.get(record.id)?.previousVersions[0] ?? record).content,
      })),
    ),
  ),
];
