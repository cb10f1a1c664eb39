import { defineDefect, type Json, mutateRequest, overrideMethod, updateField } from "../../patches/index.ts";
import { MEMORY_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "graph-hops-clamped-to-2",
    "memories.graph-around",
    mutateRequest(
      MEMORY_ROUTES.graph,
      updateField("hops", (hops: Json) => hops && Math.min(hops, 2)),
    ),
  ),
  defineDefect(
    "erase-takes-first-id-only",
    "memories.erase",
    mutateRequest(
      MEMORY_ROUTES.erase,
      updateField("record_ids", (ids: Json) => ids?.slice(0, 1)),
    ),
  ),
  defineDefect(
    "erase-cascades-one-level",
    "memories.erase-derived",
    overrideMethod("memories.erasure", "findDerivedRecords", (original, source) =>
      source.references.some(({ rel }) => rel === "derived_from") ? [] : original(source),
    ),
  ),
];
