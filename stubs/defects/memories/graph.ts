import {
  applyIf,
  defineDefect,
  deleteField,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  patchMemoryServices,
  setField,
  updateField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES, RECORD_ROUTES } from "../../patches/routes.ts";
import { applyBodyDefaults } from "./helpers.ts";

export default [
  defineDefect(
    "entity-stored-as-note",
    "memories.entity-type",
    mutateRequest(RECORD_ROUTES.remember, applyIf({ type: "entity" }, setField("type", "note"))),
  ),
  defineDefect(
    "graph-without-truncated",
    "memories.graph",
    mutateSuccessResponse(MEMORY_ROUTES.graph, deleteField("truncated")),
  ),
  defineDefect(
    "graph-follows-references-forwards-only",
    "memories.graph-around",
    overrideMethod("memories.graph", "findReferringRecords", () => []),
  ),
  defineDefect(
    "graph-defaults-to-two-hops",
    "memories.graph-around",
    applyBodyDefaults(MEMORY_ROUTES.graph, { hops: 2 }),
  ),
  defineDefect(
    "graph-node-memory-unnamed",
    "memories.graph-nodes",
    mutateSuccessResponse(MEMORY_ROUTES.graph, deleteField("nodes.*.memory.name")),
  ),
  defineDefect(
    "graph-edges-reversed",
    "memories.graph-edges",
    mutateSuccessResponse(
      MEMORY_ROUTES.graph,
      updateField("edges.*", (edge) => (edge.available ? { ...edge, from: edge.to, to: edge.from } : edge)),
    ),
  ),
  defineDefect(
    "graph-covers-one-memory",
    "memories.graph-whole",
    overrideMethod("memories.graph", "listRecordsInScope", (original, actor, memory) =>
      original(actor, memory).filter(({ memoryId }) => memoryId === memory.id),
    ),
  ),
  defineDefect(
    "graph-stops-at-its-memory",
    "memories.graph-edge-leaves-subtree",
    overrideMethod("memories.graph", "findReferencedRecords", (original, actor, records) =>
      original(actor, records).filter((target) => records.some(({ memoryId }) => memoryId === target.memoryId)),
    ),
  ),
  defineDefect("graph-ignores-types", "memories.graph-types", mutateRequest(MEMORY_ROUTES.graph, deleteField("types"))),
  defineDefect(
    "graph-never-truncated",
    "memories.graph-limit",
    mutateSuccessResponse(MEMORY_ROUTES.graph, setField("truncated", false)),
  ),
  defineDefect(
    "graph-walks-to-forgotten-record",
    "memories.forget-leaves-reads",
    patchMemoryServices(({ references }) =>
      overrideMethod("memories.graph", "findReferencedRecords", (_, actor, records) =>
        records
          .flatMap((record) => record.references)
          .flatMap((reference) => references.findReadableTarget(actor, reference)?.head ?? []),
      ),
    ),
  ),
];
