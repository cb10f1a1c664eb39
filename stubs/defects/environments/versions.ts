import {
  defineDefect,
  filterList,
  type Json,
  mutateSuccessResponse,
  overrideMethod,
  setField,
  updateField,
} from "../../patches/index.ts";
import { ENVIRONMENT_OBJECT_ROUTES, ENVIRONMENT_ROUTES } from "../../patches/routes.ts";

const omitFailedVersions = filterList("versions", (buildSummary) => buildSummary.status !== "failed");

export default [
  defineDefect(
    "build-numbered-from-0",
    "environments.build-numbering",
    overrideMethod("builds", "getNextVersion", (_, { builds }) => builds.length),
  ),
  defineDefect(
    "build-numbered-in-tens",
    "environments.build-numbering",
    overrideMethod(
      "builds",
      "getNextVersion",
      (original, environment) => original(environment) + (environment.active ? 9 : 0),
    ),
  ),
  defineDefect(
    "later-build-not-activated",
    "environments.success-activates",
    overrideMethod("builds", "completeBuild", (original, environment, build) =>
      original(environment.active ? { ...environment } : environment, build),
    ),
  ),
  defineDefect(
    "edit-drops-active-version",
    "environments.source-edit-keeps-version",
    overrideMethod("sources", "writeFile", (original, environment, path, bytes) => {
      environment.active = undefined;
      return original(environment, path, bytes);
    }),
  ),
  defineDefect(
    "version-is-latest-ready",
    "environments.version-is-active-build",
    mutateSuccessResponse(
      ENVIRONMENT_ROUTES.read,
      updateField(
        "version",
        (_, { body }) =>
          body.versions.findLast((buildSummary: Json) => buildSummary.status === "ready")?.version ?? null,
      ),
    ),
  ),
  defineDefect(
    "latest-version-is-active",
    "environments.latest-version",
    mutateSuccessResponse(
      ENVIRONMENT_OBJECT_ROUTES,
      updateField("latestVersion", (_, { body }) => body.version),
    ),
  ),
  defineDefect(
    "object-versions-without-failed",
    "environments.versions-field",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.read, omitFailedVersions),
  ),
  defineDefect(
    "versions-without-failed",
    "environments.versions-list",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.versions, omitFailedVersions),
  ),
  defineDefect(
    "versions-without-active",
    "environments.versions-list",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.versions, setField("active", null)),
  ),
  defineDefect(
    "failed-build-deactivates",
    "environments.failed-build-keeps-active",
    overrideMethod("builds", "failBuild", (original, environment, build, reason) => {
      environment.active = undefined;
      original(environment, build, reason);
    }),
  ),
  defineDefect(
    "failed-rebuild-reported-failed",
    "environments.failed-build-keeps-active",
    overrideMethod("environments", "getStatus", (_, { builds }) => builds.at(-1)?.status ?? "empty"),
  ),
  defineDefect(
    "activation-ignored",
    "environments.activate",
    overrideMethod("builds", "activateVersion", (original, environment, version) =>
      original({ ...environment }, version),
    ),
  ),
  defineDefect(
    "activation-adds-version",
    "environments.activate-no-rebuild",
    overrideMethod("builds", "activateVersion", (original, environment, version) => {
      original(environment, version);
      if (environment.active)
        environment.builds.push({ ...environment.active, version: environment.builds.length + 1 });
    }),
  ),
  defineDefect(
    "unfinished-build-activated",
    "environments.activate-unfinished",
    overrideMethod(
      "builds",
      "requireReadyBuild",
      (original, environment, version) => environment.builds[Number(version) - 1] ?? original(environment, version),
    ),
  ),
  defineDefect(
    "unknown-version-activates-latest",
    "environments.activate-unknown-version",
    overrideMethod("builds", "requireReadyBuild", (original, environment, version) =>
      original(environment, String(Math.min(Number(version), environment.builds.length))),
    ),
  ),
  defineDefect(
    "failed-build-undoes-rollback",
    "environments.failed-build-keeps-active",
    overrideMethod("builds", "failBuild", (original, environment, build, reason) => {
      original(environment, build, reason);
      environment.active = environment.builds.findLast(({ status }) => status === "ready");
    }),
  ),
  defineDefect(
    "rollback-pins-the-version",
    "environments.success-activates",
    overrideMethod("builds", "completeBuild", (original, environment, build) => {
      const { active, builds } = environment;
      const wasRolledBack = active !== builds.findLast(({ status }) => status === "ready");
      original(environment, build);
      if (wasRolledBack) environment.active = active;
    }),
  ),
  defineDefect(
    "removed-file-outlives-rebuild",
    "environments.build-snapshots-source",
    overrideMethod(
      "builds",
      "snapshotSource",
      (original, environment) => new Map([...(environment.active?.files ?? []), ...original(environment)]),
    ),
  ),
  defineDefect(
    "versions-compared-as-text",
    "environments.build-numbering",
    overrideMethod("builds", "getStageMs", () => 0),
    overrideMethod(
      "builds",
      "getNextVersion",
      (_, { builds }) =>
        Number(
          builds
            .map(({ version }) => String(version))
            .sort()
            .at(-1) ?? 0,
        ) + 1,
    ),
  ),
];
