import {
  createStatefulPatch,
  defineDefect,
  mutateSuccessResponse,
  overrideMethod,
  patchServices,
  type ServerPatch,
  setField,
} from "../../patches/index.ts";
import { ENVIRONMENT_ROUTES } from "../../patches/routes.ts";
import type { Environment } from "../../server/environments/types.ts";
import { ApiError } from "../../server/errors.ts";
import type { Task } from "../../server/tasks/types.ts";

/** Runs a task without its environment, instead of rejecting it with `code`. */
function suppressAdmissionError(code: string, predicate: (task: Task) => unknown = () => true): ServerPatch {
  return overrideMethod("attachments", "admitTask", (original, task) => {
    try {
      original(task);
    } catch (error) {
      if (!(error instanceof ApiError && error.code === code && predicate(task))) throw error;
    }
  });
}

export default [
  defineDefect(
    "harness-environment-not-reported",
    "environments.harness-field",
    overrideMethod("attachments", "describeHarness", () => ({})),
  ),
  defineDefect(
    "harness-environment-not-cleared",
    "environments.harness-field",
    overrideMethod("attachments", "configureHarness", (original, config, write) => {
      if (write.body.environment) original(config, write);
      else config.environment = write.existing?.config.environment;
    }),
  ),
  defineDefect(
    "harness-takes-any-environment",
    "environments.harness-unknown-environment",
    overrideMethod("attachments", "resolveHarnessEnvironmentId", (_, { body }) => String(body.environment ?? "")),
  ),
  defineDefect(
    "environment-harnesses-empty",
    "environments.harnesses-list",
    mutateSuccessResponse(ENVIRONMENT_ROUTES.harnesses, setField("harnesses", [])),
  ),
  defineDefect(
    "environment-harnesses-unfiltered",
    "environments.harnesses-list",
    patchServices(({ attachments, harnesses }) => {
      attachments.listAttachedHarnesses = (caller) => harnesses.listHarnesses(caller).map(({ id }) => ({ id }));
    }),
  ),
  defineDefect(
    "task-on-unknown-environment-runs",
    "environments.task-unknown-environment",
    suppressAdmissionError("environment_not_found", ({ request }) => request.metadata?.environment),
  ),
  defineDefect(
    "task-on-deleted-environment-runs",
    "environments.task-after-delete",
    suppressAdmissionError("environment_not_found", ({ request }) => !request.metadata?.environment),
  ),
  defineDefect(
    "task-on-unbuilt-environment-runs",
    "environments.task-unbuilt-environment",
    suppressAdmissionError("environment_not_ready"),
  ),
  defineDefect(
    "stream-on-unbuilt-environment-starts",
    "environments.task-refused-before-start",
    suppressAdmissionError("environment_not_ready", ({ request }) => request.stream),
  ),
  defineDefect(
    "task-reads-failed-build",
    "environments.task-unbuilt-environment",
    overrideMethod(
      "attachments",
      "requireActiveVersion",
      (original, environment) => environment.active ?? environment.builds.at(-1) ?? original(environment),
    ),
  ),
  defineDefect(
    "environment-delete-clears-harnesses",
    "environments.delete-keeps-harness-reference",
    createStatefulPatch(({ harnesses }) =>
      overrideMethod("environments", "deleteEnvironment", (original, environment) => {
        original(environment);
        for (const { config } of harnesses.byId.values())
          if (config.environment === environment.id) config.environment = "";
      }),
    ),
  ),
  defineDefect(
    "unbuilt-environment-accepted-in-background",
    "environments.task-refused-before-start",
    suppressAdmissionError("environment_not_ready", ({ request }) => request.background),
  ),
  defineDefect(
    "environment-resolved-on-first-turn-only",
    "environments.task-after-delete environments.task-unknown-environment",
    suppressAdmissionError("environment_not_found", ({ request }) => request.previous_response_id),
  ),
  defineDefect(
    "harness-environment-cached-after-use",
    "environments.task-unbuilt-environment environments.task-after-delete",
    createStatefulPatch(() => {
      const environmentByHarnessId = new Map<string, Environment>();
      return overrideMethod("attachments", "resolveTaskEnvironment", (original, task) => {
        if (task.request.metadata?.environment) return original(task);
        const environment = environmentByHarnessId.get(task.harness.id) ?? original(task);
        if (environment?.active) environmentByHarnessId.set(task.harness.id, environment);
        return environment;
      });
    }),
  ),
];
