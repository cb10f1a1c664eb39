import {
  applyIf,
  defineVariant,
  deleteField,
  mutateRouteErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  replaceWithError,
} from "../../patches/index.ts";
import { HARNESS_ROUTES } from "../../patches/routes.ts";
import { BUILT_IN_HARNESS_ID } from "../../server/harnesses/harnesses.ts";
import { HARNESS_BASES } from "../../server/harnesses/models.ts";

const unlistedDefaultHarnessPatch = overrideMethod("harnesses", "listHarnesses", (original, caller) =>
  original(caller).filter(({ id }) => id !== BUILT_IN_HARNESS_ID),
);

export default [
  defineVariant("default-harness-unlisted", unlistedDefaultHarnessPatch),
  defineVariant(
    "base-judged-before-id",
    unlistedDefaultHarnessPatch,
    mutateRouteErrorResponse(
      HARNESS_ROUTES.update,
      404,
      applyIf(
        ({ call }) => call.body?.base && !HARNESS_BASES.has(call.body.base),
        replaceWithError(422, "unsupported_base"),
      ),
    ),
  ),
  defineVariant(
    "bare-model-lists",
    mutateSuccessResponse(
      HARNESS_ROUTES.models,
      ...["harness_id", "backend", "default", "fallback", "models.*.label", "models.*.default"].map(deleteField),
    ),
  ),
];
