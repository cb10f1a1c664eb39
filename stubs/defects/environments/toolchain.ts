import {
  applyIf,
  defineDefect,
  deleteField,
  mutateSuccessResponse,
  overrideMethod,
  rejectRoute,
  replaceWithError,
  setField,
  updateField,
} from "../../patches/index.ts";
import { ENVIRONMENT_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "runtimes-as-numbers",
    "environments.runtimes",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.runtimes, updateField("python.*", Number)),
  ),
  defineDefect(
    "package-check-absent-501",
    "environments.package-check-absent",
    rejectRoute(ENVIRONMENT_ROUTES.packageCheck, 501, "not_implemented"),
  ),
  defineDefect(
    "package-check-without-spec",
    "environments.package-check-shape",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.packageCheck, deleteField("spec")),
  ),
  defineDefect(
    "package-check-without-latest",
    "environments.package-check-known",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.packageCheck, deleteField("latest")),
  ),
  defineDefect(
    "package-check-echoes-pin",
    "environments.package-check-pin",
    mutateSuccessResponse(
      ENVIRONMENT_ROUTES.packageCheck,
      updateField("version", (_, { body }) => body.spec.split("==")[1] ?? ""),
    ),
  ),
  defineDefect(
    "package-check-finds-no-pin",
    "environments.package-check-pin",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.packageCheck, setField("version", "")),
  ),
  defineDefect(
    "package-check-unknown-422",
    "environments.package-check-unknown",
    mutateSuccessResponse(
      ENVIRONMENT_ROUTES.packageCheck,
      applyIf({ exists: false }, replaceWithError(422, "environment_invalid")),
    ),
  ),
  defineDefect(
    "package-check-null-unexplained",
    "environments.package-check-unreachable",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.packageCheck, setField("exists", null), deleteField("error")),
  ),
  defineDefect(
    "package-check-any-manager",
    "environments.package-check-invalid",
    overrideMethod("toolchain", "checkPackage", (original, _, spec) => original("pip", spec)),
  ),
];
