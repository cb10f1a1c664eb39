import { collectResponseSnapshots } from "../../src/traffic/response-snapshots.ts";
import { taskOnUnknownHarnessProbe } from "../support/errors/probes.ts";
import { harnessModelsProbe } from "../support/harnesses/discovery-probes.ts";
import {
  defineCheck,
  defineTrafficProbe,
  expect,
  markOptional,
  type ObservedValue,
  requireCompletedTask,
  skipAssertion,
  type Task,
  throwInconclusive,
  throwNotApplicable,
} from "../support/index.ts";
import { modelSwitchTaskProbe } from "../support/sessions/terminal-task-probes.ts";
import { followUpTaskProbe } from "../support/tasks/follow-up-probes.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";
import { minimalTaskProbe, optionalFieldsTaskProbe } from "../support/tasks/request-probes.ts";
import {
  expectTaskAccepted,
  hasModelFallback,
  requireAcceptedTask,
  requireAvailableModel,
} from "../support/tasks/task-helpers.ts";
import { unavailableModelsProbe } from "../support/tasks/unavailable-model-probes.ts";

const MISSING_CREDENTIAL_PATTERN = /\b(no|missing|without|invalid)\b.{0,30}\b(credential|api.?key)/i;

function getRequestedModel(task: Task): ObservedValue {
  return task.createExchange.requestJson.getField("model");
}

function filterSubstitutedTasks(tasks: Task[]): Task[] {
  return tasks.filter(
    (task) => task.createExchange.ok && task.getField("model").value !== getRequestedModel(task).value,
  );
}

function expectRejectedOrSubstituted(task: Task): void {
  if (task.createExchange.ok) expect(task).atField("model").notToEqual(getRequestedModel(task));
  else expect(task.createExchange).toHaveError(422, "model_unavailable");
}

/** Returns the harness's `defaultModel`, or else the `default` of its model list. */
function getDefaultModel(harness: ObservedValue | undefined, models?: ObservedValue): ObservedValue | undefined {
  const configuredModel = harness?.getField("defaultModel");
  return configuredModel?.string ? configuredModel : models?.getField("default");
}

function expectDefaultModel(task: Task, model: ObservedValue | undefined): void {
  const isApplicable =
    task.createExchange.ok && model?.string && !getRequestedModel(task).isPresent && !hasModelFallback(task);
  if (isApplicable) expect(task).atField("model").toEqual(model);
}

function expectRequestedModelRan(task: Task): void {
  expect(requireAcceptedTask(task, "harnesses.available-true-runs")).atField("model").toEqual(getRequestedModel(task));
  const message = task.getField("error.message");
  expect(message).toMeetCondition(
    !MISSING_CREDENTIAL_PATTERN.test(message.string ?? ""),
    "no error about a missing credential",
  );
  if (task.status === "failed") requireCompletedTask(task);
}

/** The specification defines no metadata key for the harness, so any matching key or `chrn_` value is accepted. */
function identifiesHarness(metadata: ObservedValue): boolean {
  return metadata
    .getEntries()
    .some(([key, member]) => (/harness/i.test(key) && member.value) || member.string?.startsWith("chrn_"));
}

export default [
  defineCheck({
    id: "T-109",
    title: "POST /v1/responses with only input runs on a default harness, which the response metadata identifies",
    uses: { minimal: minimalTaskProbe },
    verifies: {
      "tasks.default-harness-used": ({ minimal }) => expectTaskAccepted(requireAvailableModel(minimal.noHarness)),
      "schema.no-extra-required-field": ({ minimal }) =>
        [minimal.noHarness, minimal.noModel].map(requireAvailableModel).map(expectTaskAccepted),
      "tasks.default-harness-reported"({ minimal }) {
        const metadata = minimal.noHarness.getField("metadata");
        if (minimal.noHarness.createExchange.ok)
          expect(metadata).toMeetCondition(
            identifiesHarness(metadata),
            "a field that identifies the harness, such as harness_id",
          );
        else skipAssertion("the task request did not return 2xx");
      },
    },
  }),
  defineCheck({
    id: "T-110",
    title: "metadata.harness_id selects the harness, and an unknown id returns 404 harness_not_found",
    uses: { unknown: taskOnUnknownHarnessProbe, exchanges: defineTrafficProbe(blockingTaskProbe) },
    verifies: {
      "tasks.unknown-harness": ({ unknown }) => expect(unknown).toHaveError(404, "harness_not_found"),
      "tasks.harness-selected"({ exchanges }) {
        for (const { response, exchange } of collectResponseSnapshots(exchanges)) {
          const [requestedId, reportedId] = [
            exchange.requestJson.getField("metadata.harness_id"),
            response.getField("metadata.harness_id"),
          ];
          if (requestedId.string && reportedId.string) expect(reportedId).toEqual(requestedId);
          else skipAssertion("the harness id is absent from the request or the response");
        }
      },
    },
  }),
  defineCheck({
    id: "T-111",
    title: "A task without model runs the harness's default model, also in a continuation",
    uses: {
      baseline: blockingTaskProbe,
      minimal: markOptional(minimalTaskProbe),
      followUp: markOptional(followUpTaskProbe),
      models: markOptional(harnessModelsProbe),
    },
    verifies: {
      "harnesses.default-model-applied"({ baseline, minimal, models }, { harness }) {
        expectDefaultModel(baseline, getDefaultModel(harness?.object, models));
        if (minimal) expectDefaultModel(minimal.noModel, getDefaultModel(minimal.harness));
        else skipAssertion("the task without a model was not sent");
      },
      "tasks.model-not-inherited"({ baseline, followUp, models }, { harness }) {
        const model = getDefaultModel(harness?.object, models);
        // If a first task does not run the default model either, the continuation is not the cause.
        const runsDefault = baseline.getField("model").value === model?.value;
        if (runsDefault && followUp?.previous) expectDefaultModel(followUp.continuation, model);
        else skipAssertion("no continuation of a task on the default model was sent");
      },
    },
  }),
  defineCheck({
    id: "T-112",
    title: "A task that requests a model listed with available: true runs on that model",
    uses: {
      options: optionalFieldsTaskProbe,
      continuation: markOptional(modelSwitchTaskProbe),
      models: harnessModelsProbe,
    },
    verifies: {
      "harnesses.available-true-runs tasks.model-canonical-id"({ options, continuation, models }) {
        const isListedAsAvailable = (task: Task): boolean =>
          models.getField("models").findItem("id", getRequestedModel(task).value).getField("available").value === true;
        // A rejected model switch may be caused by the session, unless the error code is model_unavailable.
        const switchedModelTask = continuation?.switched;
        const isConclusive =
          switchedModelTask &&
          (switchedModelTask.createExchange.ok || switchedModelTask.createExchange.errorCode === "model_unavailable");
        const tasks = [options.model, ...(isConclusive ? [switchedModelTask] : [])].filter(isListedAsAvailable);
        if (tasks.length === 0) {
          throwInconclusive(
            "the harness does not list the model with available: true. Select an available model with --model",
            models,
          );
        }
        for (const task of tasks) expectRequestedModelRan(task);
      },
    },
  }),
  defineCheck({
    id: "T-113",
    title: "A task that requests an unavailable model returns 422 model_unavailable or runs on a substitute model",
    uses: { control: blockingTaskProbe, unavailableModels: unavailableModelsProbe },
    verifies: {
      "tasks.unservable-model-one-of-two": ({ unavailableModels }) =>
        unavailableModels.tasks.map(expectRejectedOrSubstituted),
      "harnesses.available-false-not-run": ({ unavailableModels: { unavailable } }) => {
        if (unavailable) expectRejectedOrSubstituted(unavailable);
        else skipAssertion("no task with an unavailable model was sent");
      },
    },
  }),
  defineCheck({
    id: "T-114",
    title:
      "If the server substitutes a model, it uses the harness's default and sets model_fallback, requested_model and model_fallback_reason in metadata",
    uses: {
      control: blockingTaskProbe,
      unavailableModels: unavailableModelsProbe,
      models: markOptional(harnessModelsProbe),
    },
    verifies: {
      "tasks.substitution-flag"({ unavailableModels }) {
        const tasks = filterSubstitutedTasks(unavailableModels.tasks);
        if (tasks.length === 0) throwNotApplicable("the server did not substitute a model, which is optional");
        for (const task of tasks) expect(task).atField("metadata.model_fallback").toEqual(true);
      },
      "tasks.substitution-requested-model": ({ unavailableModels }) =>
        filterSubstitutedTasks(unavailableModels.tasks).map((task) =>
          expect(task).atField("metadata.requested_model").toEqual(getRequestedModel(task)),
        ),
      "tasks.substitution-reason": ({ unavailableModels }) =>
        filterSubstitutedTasks(unavailableModels.tasks).map((task) =>
          expect(task).atField("metadata.model_fallback_reason").toBeNonEmpty(),
        ),
      "tasks.substitute-is-default"({ unavailableModels, models }, { harness }) {
        const defaultModelIds = [models?.getField("default"), harness?.object.getField("defaultModel")].flatMap(
          (id) => id?.string || [],
        );
        if (defaultModelIds.length === 0) return skipAssertion("no default model is known");
        for (const task of filterSubstitutedTasks(unavailableModels.tasks))
          expect(task)
            .atField("model")
            .toBeOneOf(...new Set(defaultModelIds));
      },
    },
  }),
];
