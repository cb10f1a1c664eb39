import {
  defineDefect,
  type Json,
  mutateRequest,
  mutateSuccessResponse,
  sliceField,
  updateField,
} from "../../patches/index.ts";
import { RECORD_ROUTES } from "../../patches/routes.ts";
import { dropUtcOffset } from "../../patches/text.ts";

export default [
  defineDefect(
    "history-keeps-20-versions",
    "memories.history",
    mutateSuccessResponse(RECORD_ROUTES.history, sliceField("data", -20)),
  ),
  defineDefect(
    "history-sorted-as-strings",
    "memories.history",
    mutateSuccessResponse(
      RECORD_ROUTES.history,
      updateField("data", (versions: Json) =>
        versions.toSorted((a: Json, b: Json) => String(a.version).localeCompare(String(b.version))),
      ),
    ),
  ),
  defineDefect(
    "as-of-offset-ignored",
    "memories.as-of",
    mutateRequest(RECORD_ROUTES.read, ({ call: { url } }) => {
      const asOf = url.searchParams.get("as_of");
      if (asOf) url.searchParams.set("as_of", dropUtcOffset(asOf));
    }),
  ),
];
