import {
  CREATE_RESPONSE_ROUTE,
  collectResponseObjects,
  collectTerminalResponses,
} from "../../src/traffic/response-snapshots.ts";
import { defineTrafficAudit, type Exchange, expect, isObject, type ObservedValue } from "../support/index.ts";
import { cancelledTaskProbe, continuedTaskProbe } from "../support/sessions/probes.ts";
import { getReturnedId } from "../support/streaming/streams.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";
import { getInputRequests } from "../support/tasks/question-helpers.ts";
import { choiceQuestionProbe } from "../support/tasks/question-probes.ts";
import { optionalFieldsTaskProbe, reservedFieldsTaskProbe } from "../support/tasks/request-probes.ts";
import {
  expectCancellationError,
  expectFallbackFlag,
  expectIgnoredField,
  expectIgnoredFieldsShape,
  expectModel,
  expectQuestionId,
  expectQuestionKind,
  expectQuestionOptions,
  expectQuestionPrompt,
  expectResponseId,
  expectTerminalStatus,
} from "../support/tasks/response-assertions.ts";
import { IGNORED_FIELDS_PATH } from "../support/tasks/task-helpers.ts";
import { collectTaskResults, filterSuccesses } from "./selectors.ts";

/** A key's retention is only a SHOULD, so a much later repeat may run again. */
const MIN_KEY_RETENTION_MS = 10 * 60_000;

function buildReservedFieldAssertion(name: string): (exchanges: readonly Exchange[]) => void {
  return (exchanges) => {
    for (const { exchange, response } of collectTaskResults(exchanges))
      if (
        exchange.requestJson.getField(name).getItems().length > 0 &&
        response.getField("status").value === "completed"
      )
        expectIgnoredField(response, name);
  };
}

/** The accepted task requests that ask for neither a stream nor a background task. */
function filterBlockingTasks(exchanges: readonly Exchange[]): Exchange[] {
  return filterSuccesses(exchanges, CREATE_RESPONSE_ROUTE).filter(
    ({ request: { json } }) => isObject(json) && !json.stream && !json.background,
  );
}

/** A 200 with `{}` is no evidence that a task was accepted. */
function isNotEmptyObject({ status, value }: Exchange): boolean {
  return status !== 200 || !isObject(value) || Object.keys(value).length > 0;
}

function collectQuestions(exchanges: readonly Exchange[]): ObservedValue[] {
  return collectTerminalResponses(exchanges).flatMap(getInputRequests);
}

/** Each accepted task that repeats the key and the body of an earlier one, with that first request. */
function collectReplays(exchanges: readonly Exchange[]): [replay: Exchange, first: Exchange][] {
  const keyedTasks = filterSuccesses(exchanges, CREATE_RESPONSE_ROUTE).filter(
    // Without its token, a request may be another principal's.
    (task) =>
      task.request.headers["idempotency-key"] && task.request.headers.authorization && getReturnedId(task).string,
  );
  const getReplayKey = ({ request: { headers, body } }: Exchange): string =>
    `${headers.authorization} ${headers["idempotency-key"]} ${body}`;
  return [...Map.groupBy(keyedTasks, getReplayKey).values()].flatMap(([first, ...replays]) =>
    replays.flatMap((replay) =>
      first && Math.abs(replay.request.sentAt - first.request.sentAt) < MIN_KEY_RETENTION_MS
        ? [[replay, first] as [Exchange, Exchange]]
        : [],
    ),
  );
}

export default [
  defineTrafficAudit({
    id: "T-401",
    title:
      "Every response object has an id that starts with resp_, and valid `model`, `model_fallback`, `ignored_fields` and (if cancelled) `error` fields",
    minimalProbes: [blockingTaskProbe, reservedFieldsTaskProbe, cancelledTaskProbe],
    verifies: {
      "tasks.response-id": (exchanges) => collectResponseObjects(exchanges).forEach(expectResponseId),
      // A task that failed, or an imported turn, may have run no model.
      "tasks.response-model": (exchanges) =>
        collectTaskResults(exchanges)
          .map(({ response }) => response)
          .filter((response) => response.getField("status").value === "completed")
          .forEach(expectModel),
      "tasks.substitution-flag": (exchanges) =>
        collectTerminalResponses(exchanges, "completed").forEach(expectFallbackFlag),
      "tasks.ignored-fields-shape": (exchanges) =>
        collectTerminalResponses(exchanges)
          .filter((response) => response.getField(IGNORED_FIELDS_PATH).value !== null)
          .forEach(expectIgnoredFieldsShape),
      "errors.cancelled": (exchanges) =>
        collectTerminalResponses(exchanges, "cancelled").forEach(expectCancellationError),
    },
  }),
  defineTrafficAudit({
    id: "T-402",
    title:
      "Every POST /v1/responses handles the `stream`, `background`, `previous_response_id`, `tools` and `include` request fields as specified",
    minimalProbes: [blockingTaskProbe, reservedFieldsTaskProbe, continuedTaskProbe],
    verifies: {
      "tasks.stream-default-false"(exchanges) {
        // A stream is evidence even where a capture cannot rely on its events.
        const tasks = filterBlockingTasks(exchanges).filter(
          (task) => task.stream || !task.missingEvidence?.has("body"),
        );
        for (const task of tasks.filter(isNotEmptyObject))
          expect(task).toMeetCondition(isObject(task.value), "one JSON object", task.mediaType);
      },
      "streaming.blocking-returns-terminal": (exchanges) =>
        filterBlockingTasks(exchanges)
          .filter((task) => task.getField("status").isPresent)
          .forEach(expectTerminalStatus),
      "tasks.background-status-200"(exchanges) {
        for (const task of filterSuccesses(exchanges, CREATE_RESPONSE_ROUTE).filter(isNotEmptyObject))
          if (task.requestJson.getField("background").value === true) expect(task).toHaveStatus(200);
      },
      "tasks.response-previous-id"(exchanges) {
        for (const { exchange, response } of collectTaskResults(exchanges)) {
          const [requested, branch] = ["previous_response_id", "branch"].map((name) =>
            exchange.requestJson.getField(name),
          );
          if (requested?.string && !branch?.value)
            expect(response).atField("previous_response_id").toEqual(requested.string);
        }
      },
      "tasks.tools-reported-ignored": buildReservedFieldAssertion("tools"),
      "tasks.include-reported-ignored": buildReservedFieldAssertion("include"),
    },
  }),
  defineTrafficAudit({
    id: "T-403",
    title:
      "Every input_request output item has an id that starts with inreq_, and valid `kind`, `prompt` and `options` fields",
    minimalProbes: [choiceQuestionProbe],
    verifies: {
      "tasks.ask-item-id": (exchanges) => collectQuestions(exchanges).forEach(expectQuestionId),
      "tasks.ask-item-kind": (exchanges) => collectQuestions(exchanges).forEach(expectQuestionKind),
      "tasks.ask-item-prompt": (exchanges) => collectQuestions(exchanges).forEach(expectQuestionPrompt),
      "tasks.ask-item-options": (exchanges) => collectQuestions(exchanges).forEach(expectQuestionOptions),
    },
  }),
  defineTrafficAudit({
    id: "T-404",
    title: "Every task that repeats an Idempotency-Key and its body returns the first request's response id",
    minimalProbes: [optionalFieldsTaskProbe],
    verifies: {
      "tasks.idempotent-single-execution tasks.idempotent-replay"(exchanges) {
        for (const [replay, first] of collectReplays(exchanges))
          expect(getReturnedId(replay)).toEqual(getReturnedId(first));
      },
    },
  }),
];
