import { sleep } from "../../../src/common/clock.ts";
import {
  applyIf,
  createStatefulPatch,
  defineDefect,
  deleteField,
  interceptRequest,
  type Json,
  mutateSuccessResponse,
  overrideMethod,
  setField,
  setStatus,
  updateField,
} from "../../patches/index.ts";
import { ENVIRONMENT_OBJECT_ROUTES, ENVIRONMENT_ROUTES } from "../../patches/routes.ts";

const setupFirstPatch = overrideMethod("builds", "planStages", (original, caller, build) =>
  original(caller, build).toSorted((a, b) => Number(b.name === "setup.sh") - Number(a.name === "setup.sh")),
);

const blockingBuildPatch = interceptRequest(ENVIRONMENT_ROUTES.build, async ({ request, next, clock }) => {
  let response = await next(request);
  for (
    let record: Json = await response.clone().json();
    record.status === "building";
    record = await response.clone().json()
  ) {
    await sleep(clock, 500);
    response = await next(new Request(`${request.url}s/${record.version}`, { headers: request.headers }));
  }
  return response;
});

export default [
  defineDefect(
    "build-answered-202",
    "environments.build-start",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.build, setStatus(202)),
  ),
  defineDefect("build-request-blocks", "environments.build-returns-at-once", blockingBuildPatch),
  defineDefect(
    "build-record-counts-packages",
    "environments.build-record",
    mutateSuccessResponse(
      ENVIRONMENT_ROUTES.buildRecord,
      updateField("packages", (packages) => packages.length),
    ),
  ),
  defineDefect(
    "build-record-always-latest",
    "environments.build-record-missing",
    overrideMethod(
      "builds",
      "getBuild",
      (original, environment, version) => environment.builds.at(-1) ?? original(environment, version),
    ),
  ),
  defineDefect(
    "build-status-running",
    "environments.build-status-sequence",
    mutateSuccessResponse(
      [ENVIRONMENT_ROUTES.build, ENVIRONMENT_ROUTES.buildRecord],
      applyIf({ status: "building" }, setField("status", "running")),
    ),
  ),
  defineDefect(
    "build-log-empty",
    "environments.build-log",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.buildRecord, setField("log", "")),
  ),
  defineDefect(
    "build-log-without-setup",
    "environments.build-log-has-setup",
    mutateSuccessResponse(
      ENVIRONMENT_ROUTES.buildRecord,
      updateField("log", (log) => log.replace(/(?<=== setup\.sh\n)[^=].*/s, "")),
    ),
  ),
  defineDefect(
    "build-failure-unexplained",
    "environments.build-error",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.buildRecord, deleteField("error")),
  ),
  defineDefect(
    "build-ignores-exit-status",
    "environments.build-error",
    overrideMethod("setup", "requireSuccess", () => {}),
  ),
  defineDefect(
    "build-without-stage",
    "environments.build-stage",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.buildRecord, deleteField("stage")),
  ),
  defineDefect(
    "build-log-only-at-end",
    "environments.build-progress",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.buildRecord, applyIf({ status: "building" }, setField("log", ""))),
  ),
  defineDefect(
    "build-skips-setup",
    "environments.build-setup-sh",
    overrideMethod("setup", "runSetupScript", async () => {}),
  ),
  defineDefect(
    "build-setup-elsewhere",
    "environments.build-setup-sh",
    overrideMethod("setup", "createSandbox", (original, caller, build) =>
      original(caller, { ...build, files: new Map() }),
    ),
  ),
  defineDefect("build-setup-first", "environments.build-requirements-txt", setupFirstPatch),
  defineDefect(
    "build-default-python",
    "environments.build-runtime-python environments.runtimes-truthful",
    overrideMethod("toolchain", "createVirtualEnvironment", (original, build) => {
      build.settings = { ...build.settings, python: "" };
      original(build);
    }),
  ),
  defineDefect(
    "build-writes-into-source",
    "environments.files-tree-is-source environments.files-summary",
    overrideMethod("builds", "completeBuild", (original, environment, build) => {
      for (const [path, bytes] of build.files) environment.source.set(path, { bytes, mtime: build.startedAt });
      original(environment, build);
    }),
  ),
  defineDefect(
    "environment-ready-as-built",
    "environments.status-ready",
    mutateSuccessResponse(ENVIRONMENT_OBJECT_ROUTES, applyIf({ status: "ready" }, setField("status", "built"))),
  ),
  defineDefect(
    "environment-failed-as-empty",
    "environments.status-failed",
    mutateSuccessResponse(ENVIRONMENT_OBJECT_ROUTES, applyIf({ status: "failed" }, setField("status", "empty"))),
  ),
  defineDefect(
    "environment-ready-while-rebuilding",
    "environments.status-building",
    overrideMethod("environments", "getStatus", (original, environment) =>
      environment.active ? "ready" : original(environment),
    ),
  ),
  defineDefect(
    "environment-build-is-active-one",
    "environments.build-field",
    mutateSuccessResponse(
      ENVIRONMENT_ROUTES.read,
      updateField("build", (build, { body }) => body.versions[body.version - 1] ?? build),
    ),
  ),
  defineDefect(
    "builds-side-by-side",
    "environments.one-build-at-a-time",
    overrideMethod("builds", "startBuild", (original, caller, environment) =>
      original(caller, environment.builds.at(-1)?.status === "building" ? { ...environment, builds: [] } : environment),
    ),
  ),
  defineDefect(
    "environment-deleted-while-building",
    "environments.delete-while-building",
    overrideMethod("environments", "deleteEnvironment", (original, environment) =>
      original({ ...environment, builds: [] }),
    ),
  ),
  defineDefect(
    "build-sees-other-environments",
    "environments.build-cannot-read-environments",
    createStatefulPatch(({ environments, attachments }) =>
      overrideMethod("setup", "createSandbox", (original, caller, build) => {
        const sandbox = original(caller, build);
        for (const environment of environments.byId.values())
          if (environment.builds[0]) attachments.mountEnvironment(sandbox, environment, environment.builds[0]);
        return sandbox;
      }),
    ),
  ),
  defineDefect(
    "build-lock-taken-after-snapshot",
    "environments.one-build-at-a-time",
    overrideMethod("builds", "startBuild", (original, caller, environment) => {
      const isCopying = environment.builds.at(-1)?.stage === "copying files";
      return original(caller, isCopying ? { ...environment, builds: environment.builds.slice(0, -1) } : environment);
    }),
  ),
  defineDefect(
    "build-drops-names-like-dependency-directories",
    "environments.mounted-before-start",
    overrideMethod("builds", "shouldCopyPath", (_, path) => !/node_modules|\.venv/.test(path)),
  ),
  defineDefect(
    "setup-output-files-discarded",
    "environments.build-setup-sh",
    overrideMethod("setup", "runSetupScript", async (original, caller, build) => {
      const { files } = build;
      await original(caller, build);
      build.files = files;
    }),
  ),
  defineDefect(
    "ready-build-has-error",
    "environments.build-error",
    mutateSuccessResponse(
      ENVIRONMENT_ROUTES.buildRecord,
      applyIf({ status: "ready" }, setField("error", "exit status 0")),
    ),
  ),
];
