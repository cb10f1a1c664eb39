import {
  defineDefect,
  deleteField,
  minimalProviderOnlyPatch,
  mutateSuccessResponse,
  overrideMethod,
  patchMemoryServices,
  rejectRoute,
  setField,
  updateField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES, RECORD_ROUTES } from "../../patches/routes.ts";
import { enableUndeclaredFeature } from "./helpers.ts";

export default [
  defineDefect(
    "provider-without-isolation",
    "memories.providers-list",
    mutateSuccessResponse(MEMORY_ROUTES.providers, deleteField("data.*.isolation")),
  ),
  defineDefect(
    "provider-derivation-unknown",
    "memories.provider-derivation",
    mutateSuccessResponse(MEMORY_ROUTES.providers, setField("data.*.derivation", "async")),
  ),
  defineDefect(
    "provider-history-a-flag",
    "memories.provider-history",
    mutateSuccessResponse(MEMORY_ROUTES.providers, setField("data.*.history.structure", true)),
  ),
  defineDefect(
    "provider-consolidate-true",
    "memories.provider-consolidate",
    mutateSuccessResponse(MEMORY_ROUTES.providers, updateField("data.*.consolidate", Boolean)),
  ),
  defineDefect("undeclared-entities-kept", "memories.provider-entities", enableUndeclaredFeature("entities")),
  defineDefect(
    "undeclared-named-query-accepted",
    "memories.unsupported-refused",
    enableUndeclaredFeature("named queries"),
  ),
  defineDefect(
    "missing-signal-ignored",
    "memories.provider-signal-gap",
    overrideMethod("memories.recall", "listDegradations", () => []),
  ),
  defineDefect(
    "missing-signal-spelled-otherwise",
    "memories.degraded-spelling",
    mutateSuccessResponse(
      MEMORY_ROUTES.recall,
      updateField("degraded.*", (entry) => entry.replace("not_supported", "unavailable")),
    ),
  ),
  defineDefect(
    "undeclared-prime-refused",
    "memories.provider-no-prime",
    minimalProviderOnlyPatch,
    rejectRoute(MEMORY_ROUTES.prime, 422, "memory_unsupported"),
  ),
  defineDefect(
    "undeclared-holds-applied",
    "memories.provider-no-holds",
    overrideMethod("memories.facts", "supportsSingleValuedFacts", () => true),
  ),
  defineDefect(
    "degraded-only-for-memory-asked",
    "memories.recall-nothing-ignored",
    patchMemoryServices(({ recall }) =>
      overrideMethod("memories.recall", "recallRecords", (original, actor, memory, request) => ({
        ...original(actor, memory, request),
        degraded: recall.listDegradations(memory, request),
      })),
    ),
  ),
  defineDefect("declared-erase-refused", "memories.erase", rejectRoute(MEMORY_ROUTES.erase, 422, "memory_unsupported")),
  defineDefect(
    "declared-revise-refused",
    "memories.revise",
    rejectRoute(RECORD_ROUTES.revise, 422, "memory_unsupported"),
  ),
];
