import {
  backgroundDerivationPatch,
  defineVariant,
  freeQueryWritesPatch,
  minimalProviderOnlyPatch,
  mutateSuccessResponse,
  overrideMethod,
  overrideProvider,
  patchMemoryServices,
  patchServices,
  replaceWithError,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES } from "../../patches/routes.ts";

export default [
  defineVariant("least-memory-provider", minimalProviderOnlyPatch),
  defineVariant("free-queries-may-write", freeQueryWritesPatch),
  defineVariant("memory-provider-derives-late", backgroundDerivationPatch),
  defineVariant(
    "no-memory-provider",
    patchServices(({ memories }) => memories.providers.connected.splice(0)),
  ),
  defineVariant(
    "first-memory-provider-unreachable",
    stubResponse(
      MEMORY_ROUTES.create,
      ({ body }) => body?.provider === "native",
      replaceWithError(503, "memory_unavailable"),
    ),
  ),
  defineVariant(
    "memory-provider-recalls-by-meaning-only",
    overrideProvider({ recall: { signals: ["query"], abstain: false } }),
  ),
  defineVariant(
    "memory-provider-keeps-snapshots-only",
    overrideProvider({ history: { content: "snapshots", structure: "none" }, consolidate: "trigger" }),
  ),
  defineVariant(
    "memory-provider-drops-episodes",
    overrideProvider({ observe: { keeps_episodes: false, answers: "records" } }),
  ),
  defineVariant("memory-provider-derives-nothing", overrideProvider({ derivation: "none" })),
  defineVariant(
    "memory-consolidation-at-once",
    patchServices(({ memories }) => Object.assign(memories.consolidations, { runMs: 0 })),
  ),
  defineVariant(
    "memory-queries-in-another-language",
    mutateSuccessResponse([MEMORY_ROUTES.freeQuery, MEMORY_ROUTES.namedQuery], replaceWithError(422, "memory_invalid")),
  ),
  defineVariant(
    "memory-consolidation-has-least-budget",
    stubResponse(
      MEMORY_ROUTES.consolidate,
      ({ body }) => body?.budget?.limit < 1_000,
      replaceWithError(422, "memory_invalid"),
    ),
  ),
  defineVariant(
    "memory-consolidation-forgets-episodes",
    overrideMethod(
      "memories.consolidations",
      "isWithinBudget",
      (original, run, cost) => run.episodes === 0 || original(run, cost),
    ),
    patchMemoryServices(({ store }) =>
      overrideMethod("memories.consolidations", "consolidateEpisode", (original, memory, run, episode) => {
        original(memory, run, episode);
        store.forgetRecord(store.requireRecord(memory, episode.id));
        run.changes.push({ kind: "forgotten", record: episode });
      }),
    ),
  ),
  defineVariant(
    "memory-provider-has-own-queries",
    mutateSuccessResponse(
      MEMORY_ROUTES.queries,
      updateField("data", (queries) => [{ name: "latest", params: { type: "object" }, body: "latest" }, ...queries]),
    ),
  ),
];
