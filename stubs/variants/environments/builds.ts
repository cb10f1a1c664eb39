import {
  createStatefulPatch,
  defineVariant,
  mutateSuccessResponse,
  overrideMethod,
  setField,
  updateField,
} from "../../patches/index.ts";
import { ENVIRONMENT_ROUTES } from "../../patches/routes.ts";
import { SETUP_SCRIPT } from "../../server/environments/setup.ts";
import { ApiError } from "../../server/errors.ts";

export default [
  defineVariant(
    "slow-builds",
    overrideMethod("builds", "getStageMs", () => 30_000),
  ),
  defineVariant(
    "builds-outlast-the-timeout",
    overrideMethod("builds", "getStageMs", () => 120_000),
  ),
  defineVariant(
    "builds-without-overhead",
    overrideMethod("builds", "getStageMs", () => 0),
  ),
  defineVariant(
    "instant-builds",
    overrideMethod("builds", "runStage", async (_, _build, stage) => stage.run?.()),
    overrideMethod("shell", "runProgram", (original, task, name, programArguments) =>
      original(
        task,
        name === "sleep" && !task.turn.environment && task.session.turns.length === 0 ? "true" : name,
        programArguments,
      ),
    ),
  ),
  defineVariant(
    "build-backend-down",
    overrideMethod("builds", "startBuild", () => {
      throw new ApiError(503, "environment_unavailable", "Builds cannot run right now.");
    }),
  ),
  defineVariant(
    "build-stages-renamed",
    mutateSuccessResponse(
      [ENVIRONMENT_ROUTES.build, ENVIRONMENT_ROUTES.buildRecord],
      updateField("stage", (stage) => stage && "working"),
    ),
  ),
  defineVariant(
    "empty-package-list-left-out",
    mutateSuccessResponse(
      [ENVIRONMENT_ROUTES.build, ENVIRONMENT_ROUTES.buildRecord],
      updateField("packages", (packages) => (packages.length > 0 ? packages : undefined)),
    ),
  ),
  defineVariant(
    "setup-script-traced",
    overrideMethod("shell", "executeCommand", async (original, task, command) => {
      const isScript = task.request.input === SETUP_SCRIPT;
      return (isScript ? `+ ${command.argv.join(" ")}\n` : "") + (await original(task, command));
    }),
  ),
  defineVariant(
    "setup-output-kept-out-of-the-log",
    overrideMethod("setup", "interpretScript", (original, sandbox, build, script) =>
      original(sandbox, { ...build }, script),
    ),
  ),
  defineVariant("runtimes-empty", mutateSuccessResponse(ENVIRONMENT_ROUTES.runtimes, setField("", {}))),
  defineVariant(
    "unknown-version-404",
    createStatefulPatch(({ builds }) =>
      overrideMethod("builds", "requireReadyBuild", (original, environment, version) =>
        original(environment, String(builds.getBuild(environment, version).version)),
      ),
    ),
  ),
  defineVariant(
    "later-turn-takes-newer-version",
    overrideMethod("attachments", "findPinnedVersion", () => undefined),
  ),
  defineVariant(
    "environment-locked-during-build",
    createStatefulPatch(({ builds }) =>
      overrideMethod("environments", "updateEnvironment", (original, environment, body) => {
        builds.requireIdle(environment);
        original(environment, body);
      }),
    ),
  ),
];
