import {
  defineDefect,
  deleteField,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  reverseList,
  setField,
  updateField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES, RECORD_ROUTES } from "../../patches/routes.ts";
import { ignoreQueryParameter } from "./helpers.ts";

export default [
  defineDefect(
    "revision-ignores-attributes",
    "memories.revise",
    mutateRequest(RECORD_ROUTES.revise, deleteField("attributes")),
  ),
  defineDefect(
    "revision-keeps-version-number",
    "memories.revise",
    mutateSuccessResponse(RECORD_ROUTES.revise, setField("version", 1), setField("supersedes", 0)),
  ),
  defineDefect(
    "supersedes-a-record-id",
    "memories.supersedes-is-number",
    mutateSuccessResponse(
      RECORD_ROUTES.revise,
      updateField("supersedes", (_, { body }) => body.id),
    ),
  ),
  defineDefect(
    "record-read-gives-first-version",
    "memories.record-get",
    overrideMethod(
      "memories.records",
      "getRecord",
      (original, memory, id, request) =>
        memory.records.get(id)?.previousVersions.find(({ attributes }) => attributes.account && !request.as_of) ??
        original(memory, id, request),
    ),
  ),
  defineDefect(
    "revision-ignores-time",
    "memories.end-by-revise",
    mutateRequest(RECORD_ROUTES.revise, deleteField("time")),
  ),
  defineDefect(
    "superseded-version-never-invalidated",
    "memories.held-time",
    mutateSuccessResponse(RECORD_ROUTES.history, setField("data.*.time.invalidated_at", null)),
  ),
  defineDefect(
    "record-history-newest-first",
    "memories.history",
    mutateSuccessResponse(RECORD_ROUTES.history, reverseList("data")),
  ),
  defineDefect(
    "old-versions-stay-active",
    "memories.history-superseded",
    mutateSuccessResponse(
      RECORD_ROUTES.history,
      updateField("data.*.status", (recordStatus) => (recordStatus === "superseded" ? "active" : recordStatus)),
    ),
  ),
  defineDefect("record-read-ignores-as-of", "memories.as-of", ignoreQueryParameter(RECORD_ROUTES.read, "as_of")),
  defineDefect(
    "recall-ignores-as-of",
    "memories.recall-nothing-ignored memories.as-of",
    mutateRequest(MEMORY_ROUTES.recall, deleteField("as_of")),
  ),
  defineDefect(
    "snapshot-without-instant",
    "memories.snapshot-create",
    mutateSuccessResponse(MEMORY_ROUTES.snapshot, deleteField("at")),
  ),
  defineDefect(
    "snapshots-not-listed",
    "memories.snapshot-list",
    overrideMethod("memories.snapshots", "listSnapshots", () => []),
  ),
  defineDefect(
    "record-list-ignores-as-of",
    "memories.snapshot-read memories.as-of",
    ignoreQueryParameter(RECORD_ROUTES.list, "as_of"),
  ),
  defineDefect(
    "revision-skips-a-version-number",
    "memories.revise",
    mutateSuccessResponse(
      RECORD_ROUTES.revise,
      updateField("", (record) => ({ ...record, version: record.version + 1, supersedes: record.version })),
    ),
  ),
];
