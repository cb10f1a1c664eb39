import { sleep } from "../../../src/common/clock.ts";
import {
  applyIf,
  createStatefulPatch,
  defineDefect,
  deleteField,
  filterList,
  interceptRequest,
  mutateErrorResponse,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  replaceWithError,
  setField,
  setStatus,
  sliceField,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { ENVIRONMENT_OBJECT_ROUTES, ENVIRONMENT_ROUTES } from "../../patches/routes.ts";
import type { SourceTree } from "../../server/environments/types.ts";
import { ApiError } from "../../server/errors.ts";

export default [
  defineDefect(
    "environment-created-201",
    "environments.create",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.create, setStatus(201)),
  ),
  defineDefect(
    "every-slug-taken",
    "environments.create",
    overrideMethod("environments", "requireUniqueSlug", () => {
      throw new ApiError(409, "environment_exists", "Another environment has that slug.");
    }),
  ),
  defineDefect(
    "environment-without-name",
    "environments.object-required-fields",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.update, deleteField("name")),
  ),
  defineDefect(
    "environment-without-object",
    "architecture.environment-object-field",
    mutateSuccessResponse(ENVIRONMENT_OBJECT_ROUTES, deleteField("object")),
  ),
  defineDefect(
    "environment-id-other-prefix",
    "environments.id-prefix",
    createStatefulPatch(({ environments }) =>
      overrideMethod("environments", "createEnvironment", (original, caller, body) => {
        const environment = original(caller, body);
        environments.byId.delete(environment.id);
        environment.id = environment.id.slice(1);
        environments.byId.set(environment.id, environment);
        return environment;
      }),
    ),
  ),
  defineDefect(
    "environment-starts-at-version-0",
    "environments.create-starts-empty",
    mutateSuccessResponse(
      [ENVIRONMENT_ROUTES.create, ENVIRONMENT_ROUTES.read],
      applyIf({ status: "empty" }, setField("version", 0)),
    ),
  ),
  defineDefect(
    "environment-entry-escaped",
    "environments.client-fields-round-trip",
    mutateRequest(
      ENVIRONMENT_ROUTES.create,
      updateField("entry", (entry) => String(entry).replaceAll("<", "&lt;")),
    ),
  ),
  defineDefect(
    "environment-name-any-start",
    "environments.name-first-character",
    overrideMethod("environments", "requireValidName", (original, name) => original(name.replace(/^-/, ""))),
  ),
  defineDefect(
    "environment-name-without-segment",
    "environments.name-needs-segment",
    overrideMethod("environments", "requireValidName", (original, name) => original(name === "!!!" ? "a" : name)),
  ),
  defineDefect(
    "environment-slug-keeps-slashes",
    "environments.slug-derived",
    overrideMethod(
      "environments",
      "buildSlug",
      (original, name) => original(name) && name.split("/").map(original).join("/"),
    ),
  ),
  defineDefect(
    "environment-slug-follows-name",
    "environments.slug-fixed environments.mount-constant",
    createStatefulPatch(({ environments }) =>
      overrideMethod("environments", "updateEnvironment", (original, environment, body) => {
        original(environment, body);
        environment.slug = environments.buildSlug(environment.settings.name);
      }),
    ),
  ),
  defineDefect(
    "environment-slug-shared",
    "environments.slug-taken",
    overrideMethod("environments", "requireUniqueSlug", () => {}),
  ),
  defineDefect(
    "environment-exists-as-invalid",
    "environments.slug-taken",
    mutateErrorResponse("environment_exists", setStatus(422), setField("error.code", "environment_invalid")),
  ),
  defineDefect(
    "environment-status-new",
    "environments.status-values",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.update, applyIf({ status: "empty" }, setField("status", "new"))),
  ),
  defineDefect(
    "environment-mount-relative",
    "environments.mount-reported",
    mutateSuccessResponse(ENVIRONMENT_OBJECT_ROUTES, sliceField("mount", 1)),
  ),
  defineDefect(
    "environment-mount-names-version",
    "environments.mount-constant",
    mutateSuccessResponse(
      ENVIRONMENT_OBJECT_ROUTES,
      updateField("mount", (mount, { body }) => (body.version ? `/v${body.version}${mount}` : mount)),
    ),
  ),
  defineDefect(
    "environment-declared-as-strings",
    "environments.declared-packages",
    mutateSuccessResponse(
      ENVIRONMENT_OBJECT_ROUTES,
      updateField("declared.*.*", ({ spec }) => spec),
    ),
  ),
  defineDefect(
    "environment-scoped-package-misread",
    "environments.declared-packages",
    mutateSuccessResponse(
      ENVIRONMENT_OBJECT_ROUTES,
      updateField("declared.npm.*", (declaredPackage) => ({
        ...declaredPackage,
        name: declaredPackage.spec.split("@")[0],
      })),
    ),
  ),
  defineDefect(
    "scoped-package-refused",
    "environments.declared-packages",
    stubResponse(
      ENVIRONMENT_ROUTES.create,
      ({ body }) => body?.packages?.npm?.[0]?.startsWith("@"),
      replaceWithError(422, "environment_invalid"),
    ),
  ),
  defineDefect(
    "update-refuses-packages",
    "environments.declared-packages",
    stubResponse(
      ENVIRONMENT_ROUTES.update,
      ({ body }) => body?.packages?.pip?.length,
      replaceWithError(400, "invalid_input"),
    ),
  ),
  defineDefect(
    "environment-update-clears-packages",
    "environments.declared-kept-when-omitted",
    overrideMethod("environments", "updateEnvironment", (original, environment, body) =>
      original(environment, { packages: {}, ...body }),
    ),
  ),
  defineDefect(
    "environment-runtime-not-reported",
    "environments.runtime-python",
    mutateSuccessResponse(ENVIRONMENT_OBJECT_ROUTES, deleteField("runtime")),
  ),
  defineDefect(
    "environment-times-in-seconds",
    "environments.timestamps",
    mutateSuccessResponse(
      ENVIRONMENT_OBJECT_ROUTES,
      updateField("createdAt", (ms) => Math.floor(ms / 1000)),
    ),
  ),
  defineDefect(
    "environment-list-only-built",
    "environments.list",
    mutateSuccessResponse(
      ENVIRONMENT_ROUTES.list,
      filterList("environments", ({ version }) => version),
    ),
  ),
  defineDefect(
    "environment-read-without-mount",
    "environments.get",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.read, deleteField("mount")),
  ),
  defineDefect(
    "environment-update-ignores-entry",
    "environments.update",
    mutateRequest(ENVIRONMENT_ROUTES.update, deleteField("entry")),
  ),
  defineDefect(
    "environment-delete-pretended",
    "environments.delete",
    overrideMethod("environments", "deleteEnvironment", (original, environment) => {
      if (environment.builds.at(-1)?.status === "building") original(environment);
    }),
  ),
  defineDefect(
    "environment-delete-unconfirmed",
    "environments.delete",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.delete, deleteField("deleted")),
  ),
  defineDefect(
    "slug-freed-by-rename",
    "environments.slug-taken",
    createStatefulPatch(({ environments }) =>
      overrideMethod("environments", "requireUniqueSlug", (original, caller, slug) => {
        const isNamed = environments
          .listEnvironments(caller)
          .some(({ settings }) => environments.buildSlug(settings.name) === slug);
        if (isNamed) original(caller, slug);
      }),
    ),
  ),
  defineDefect(
    "slug-checked-before-insert",
    "environments.slug-taken",
    createStatefulPatch(() => {
      const pendingNames: string[] = [];
      return [
        // Stands for a database write between the uniqueness check and the commit.
        interceptRequest(ENVIRONMENT_ROUTES.create, async ({ request, call, next, clock }) => {
          pendingNames.push(call.body?.name);
          await sleep(clock, 50);
          const response = await next(request);
          await sleep(clock, 50);
          pendingNames.splice(pendingNames.indexOf(call.body?.name), 1);
          return response;
        }),
        overrideMethod("environments", "requireUniqueSlug", (original, caller, slug) => {
          if (pendingNames.filter((name) => name?.toLowerCase?.().startsWith(slug)).length < 2) original(caller, slug);
        }),
      ];
    }),
  ),
  defineDefect(
    "build-overwrites-concurrent-update",
    "environments.update",
    overrideMethod("builds", "completeBuild", (original, environment, build) => {
      environment.settings = build.settings;
      original(environment, build);
    }),
  ),
  defineDefect(
    "update-drops-active-version",
    "environments.update",
    overrideMethod("environments", "updateEnvironment", (original, environment, body) => {
      original(environment, body);
      if (body.entry) environment.active = undefined;
    }),
  ),
  defineDefect(
    "deleted-source-kept-under-slug",
    "environments.delete",
    createStatefulPatch(() => {
      const sourceBySlug = new Map<string, SourceTree>();
      return [
        overrideMethod("environments", "deleteEnvironment", (original, environment) => {
          original(environment);
          sourceBySlug.set(environment.slug, environment.source);
        }),
        overrideMethod("environments", "createEnvironment", (original, caller, body) => {
          const environment = original(caller, body);
          environment.source = sourceBySlug.get(environment.slug) ?? environment.source;
          return environment;
        }),
      ];
    }),
  ),
  defineDefect(
    "environment-list-first-page-only",
    "environments.list",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.list, sliceField("environments", -10)),
  ),
];
