import {
  applyIf,
  createStatefulPatch,
  defineVariant,
  mutateAnyResponse,
  mutateSuccessResponse,
  overrideMethod,
  rejectRoute,
  replaceWithError,
  setField,
  setStatus,
  stubResponse,
} from "../../patches/index.ts";
import { ENVIRONMENT_ROUTES } from "../../patches/routes.ts";
import { createEnvironmentInvalidError } from "../../server/environments/errors.ts";
import { PROJECT_SPEC } from "../../server/environments/local-packages.ts";
import { PACKAGE_MANAGERS } from "../../server/environments/packages.ts";

export default [
  defineVariant("package-check-not-offered", rejectRoute(ENVIRONMENT_ROUTES.packageCheck, 404, "not_found")),
  defineVariant(
    "package-check-refuses-with-422",
    mutateAnyResponse(
      ENVIRONMENT_ROUTES.packageCheck,
      applyIf(
        (response) => response.status === 400 && response.body.error.code === "environment_invalid",
        setStatus(422),
      ),
    ),
  ),
  defineVariant(
    "registries-out-of-reach",
    mutateSuccessResponse(
      ENVIRONMENT_ROUTES.packageCheck,
      setField("exists", null),
      setField("latest", ""),
      setField("version", ""),
      setField("error", "The registry did not answer."),
    ),
    overrideMethod("toolchain", "listPublishedVersions", () => []),
  ),
  defineVariant(
    "mirror-keeps-only-the-newest-pip",
    overrideMethod("toolchain", "listPublishedVersions", (original, manager, name) =>
      name === "pip" ? original(manager, name).slice(-1) : [],
    ),
    createStatefulPatch(({ toolchain }) =>
      overrideMethod("toolchain", "parseDeclaredPackages", (original, packages) => {
        const specs = original(packages);
        const isMirrored = PACKAGE_MANAGERS.every((manager) =>
          specs[manager].every((spec) => toolchain.resolveVersion(manager, spec)),
        );
        if (!isMirrored) throw createEnvironmentInvalidError("A declared package is not on the mirror.", "packages");
        return specs;
      }),
    ),
  ),
  defineVariant(
    "apt-not-offered",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.runtimes, setField("apt", false)),
    stubResponse(
      [ENVIRONMENT_ROUTES.create, ENVIRONMENT_ROUTES.update],
      ({ body }) => body?.packages?.apt?.length,
      replaceWithError(422, "environment_invalid"),
    ),
  ),
  defineVariant(
    "packages-only-from-registries",
    overrideMethod("toolchain", "resolvePackage", (original, build, manager, spec) =>
      original(spec === PROJECT_SPEC ? build : { ...build, files: new Map() }, manager, spec),
    ),
  ),
];
