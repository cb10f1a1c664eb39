import {
  applyIf,
  backgroundDerivationPatch,
  defineDefect,
  deleteField,
  type Json,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  overrideOptions,
  renameField,
  setField,
  setStatus,
  updateField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES, RECORD_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "observe-answers-without-records",
    "memories.observe",
    mutateSuccessResponse(MEMORY_ROUTES.observe, renameField("data", "records")),
  ),
  defineDefect(
    "deferred-observe-answers-200",
    "memories.observe-deferred",
    backgroundDerivationPatch,
    mutateSuccessResponse(MEMORY_ROUTES.observe, setStatus(200)),
  ),
  defineDefect(
    "job-without-its-records",
    "memories.job-read",
    backgroundDerivationPatch,
    mutateSuccessResponse(MEMORY_ROUTES.job, setField("data", [])),
  ),
  defineDefect(
    "job-status-done",
    "memories.job-status",
    backgroundDerivationPatch,
    mutateSuccessResponse(MEMORY_ROUTES.job, applyIf({ status: "completed" }, setField("status", "done"))),
  ),
  defineDefect(
    "job-running-before-its-version",
    "memories.job-status-early",
    overrideOptions({ versions: ["2026-10-04"] }),
    backgroundDerivationPatch,
    mutateSuccessResponse(MEMORY_ROUTES.job, applyIf({ status: "pending" }, setField("status", "running"))),
  ),
  defineDefect(
    "job-closes-what-it-wrote",
    "memories.job-effects",
    backgroundDerivationPatch,
    mutateSuccessResponse(
      MEMORY_ROUTES.job,
      updateField("closed", (_, { body }) => body.data.map(({ id }: Json) => id)),
    ),
  ),
  defineDefect(
    "declared-episodes-not-kept",
    "memories.observe-keeps-episodes",
    overrideMethod("memories.observations", "shouldStoreEpisodes", () => false),
  ),
  defineDefect(
    "episode-time-ignored",
    "memories.episode-time",
    mutateRequest(MEMORY_ROUTES.observe, deleteField("episodes.*.time")),
  ),
  defineDefect(
    "derived-record-on-nobodys-behalf",
    "memories.derived-writer",
    mutateSuccessResponse(RECORD_ROUTES.list, deleteField("data.*.written_by.on_behalf_of")),
  ),
  defineDefect(
    "episode-kept-twice",
    "memories.observe-repeat",
    overrideMethod("memories.observations", "hasEpisode", () => false),
  ),
  defineDefect(
    "erase-leaves-derived-unreported",
    "memories.erase-derived",
    overrideMethod("memories.erasure", "findDerivedRecords", () => []),
  ),
];
