import {
  defineDefect,
  type Json,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  updateField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES, RECORD_ROUTES } from "../../patches/routes.ts";

const truncateTo =
  (length: number) =>
  (text: Json): Json =>
    typeof text === "string" ? text.slice(0, length) : text;

export default [
  defineDefect(
    "record-text-truncated-at-4096",
    "memories.remember",
    mutateRequest(RECORD_ROUTES.remember, updateField("content", truncateTo(4096))),
  ),
  defineDefect(
    "recall-returns-snippets",
    "memories.remember",
    mutateSuccessResponse(MEMORY_ROUTES.recall, updateField("results.*.record.content.*.text", truncateTo(500))),
  ),
  defineDefect(
    "listed-title-truncated",
    "memories.title-round-trip",
    mutateSuccessResponse(RECORD_ROUTES.list, updateField("data.*.title", truncateTo(255))),
  ),
  defineDefect(
    "attribute-keys-lowercased-in-graph",
    "memories.attributes-round-trip",
    mutateSuccessResponse(
      MEMORY_ROUTES.graph,
      updateField("nodes.*.record.attributes", (attributes: Json) =>
        Object.fromEntries(Object.entries(attributes).map(([key, value]) => [key.toLowerCase(), value])),
      ),
    ),
  ),
  defineDefect(
    "only-start-of-text-indexed",
    "memories.recall-text",
    overrideMethod("memories.signals", "getSearchableText", (original, record) => original(record).slice(0, 2000)),
  ),
  defineDefect(
    "revised-text-truncated-at-32768",
    "memories.revise",
    mutateRequest(RECORD_ROUTES.revise, updateField("content", truncateTo(32_768))),
  ),
  defineDefect(
    "part-bytes-always-first-file",
    "memories.part-bytes",
    overrideMethod("memories.content", "getPartFile", (original, record, index) => {
      original(record, index);
      return original(record, String(record.content.findIndex(({ file }) => file)));
    }),
  ),
];
