import { containsText } from "../../src/traffic/text-search.ts";
import {
  createUnknownId,
  defineCheck,
  defineGetProbe,
  defineProbe,
  type Exchange,
  encodePath,
  expect,
  type ObservedValue,
  type Probe,
  requireSuccess,
  skipAssertion,
  type Task,
} from "../support/index.ts";
import { timeLimitedTaskProbe } from "../support/tasks/budget-probes.ts";
import { followUpTaskProbe, TEXT_OVER_TOKEN_LIMIT } from "../support/tasks/follow-up-probes.ts";
import { blockingTaskProbe, storedResponseProbe } from "../support/tasks/probes.ts";
import { MULTIBYTE_LABEL, optionalFieldsTaskProbe } from "../support/tasks/request-probes.ts";
import { expectTaskAccepted, requireAcceptedTask } from "../support/tasks/task-helpers.ts";

const UNKNOWN_RESPONSE_PATH = `/v1/responses/${createUnknownId("resp_")}`;

function defineInputItemsProbe<Data>(source: Probe<Data>, selectTask: (data: Data) => Task): Probe<Exchange> {
  return defineProbe({
    reads: { source },
    run: (server, data) => server.get(encodePath`/v1/responses/${selectTask(data.source as Data).id}/input_items`),
  });
}

const stringInputItemsProbe = defineInputItemsProbe(blockingTaskProbe, (task) => task);
const arrayInputItemsProbe = defineInputItemsProbe(optionalFieldsTaskProbe, ({ array }) =>
  requireAcceptedTask(array, "tasks.input-array"),
);
const followUpInputItemsProbe = defineInputItemsProbe(followUpTaskProbe, ({ tokenLimited }) =>
  requireAcceptedTask(tokenLimited, "tasks.max-output-tokens"),
);

function filterItemsByText(items: Exchange, text: string): ObservedValue[] {
  return items
    .getField("data")
    .getItems()
    .filter((item) => containsText(item, text));
}

export default [
  defineCheck({
    id: "T-06",
    title: "GET /v1/responses/{id} returns a finished task with the same id and status",
    uses: { task: blockingTaskProbe, stored: storedResponseProbe },
    verifies: {
      "tasks.get-stored tasks.store-default-true": ({ task, stored }) =>
        expect(stored).toHaveStatus(200).atField("id").toEqualSameField(task),
      "lifecycle.terminal-is-final": ({ task, stored }) => expect(stored).atField("status").toEqualSameField(task),
    },
  }),
  defineCheck({
    id: "E-03",
    title: "GET /v1/responses/{id} with an unknown id returns 404 response_not_found",
    uses: { exchange: defineGetProbe(UNKNOWN_RESPONSE_PATH) },
    verifies: { "tasks.get-unknown": ({ exchange }) => expect(exchange).toHaveError(404, "response_not_found") },
  }),
  defineCheck({
    id: "T-120",
    title: "GET /v1/responses/{id} returns the same created_at, model, output and session_id as the POST",
    uses: { task: blockingTaskProbe, stored: storedResponseProbe },
    verifies: {
      "tasks.get-stored"({ task, stored }) {
        requireSuccess(stored, "tasks.get-stored");
        const returnedFields = ["created_at", "model", "output", "metadata.session_id"].filter(
          (field) => task.getField(field).isPresent,
        );
        for (const field of returnedFields) expect(stored).atField(field).toEqualSameField(task);
      },
      "tasks.store-default-true": ({ task, stored }) =>
        [task, stored].map((response) =>
          expect(response)
            .atField("store")
            .toSatisfy("true", (storeValue) => storeValue !== false),
        ),
    },
  }),
  defineCheck({
    id: "T-121",
    title: "A task with store: false is accepted, and does not report store: true if GET returns 404",
    uses: { run: timeLimitedTaskProbe },
    verifies: {
      "tasks.store-false-accepted"({ run: { unstored, read } }) {
        expectTaskAccepted(unstored);
        if (!read || read.ok) return;
        expect(read).toHaveStatus(404);
        expect(unstored)
          .atField("store")
          .toSatisfy("false, because GET returns 404", (storeValue) => storeValue !== true);
      },
    },
  }),
  defineCheck({
    id: "T-122",
    title: "GET /v1/responses/{id}/input_items returns the task's input, and 404 for an unknown id",
    uses: { string: stringInputItemsProbe, unknown: defineGetProbe(`${UNKNOWN_RESPONSE_PATH}/input_items`) },
    verifies: {
      "tasks.input-items": ({ string }, { runTag }) =>
        expect(string).toHaveStatus(200).toMatchSchema("InputItemList").atField("data").toContainTextDeep(runTag),
      "tasks.input-string-shorthand"({ string }, { runTag }) {
        for (const item of filterItemsByText(string, runTag)) {
          expect(item)
            .atField("role")
            .toSatisfy('"user"', (role) => role === undefined || role === "user");
        }
      },
      "tasks.input-items-unknown": ({ unknown }) => expect(unknown).toHaveError(404, "response_not_found"),
    },
  }),
  defineCheck({
    id: "T-123",
    title: "GET /v1/responses/{id}/input_items returns that task's array or string input, with multi-byte UTF-8 intact",
    uses: { options: optionalFieldsTaskProbe, array: arrayInputItemsProbe, followUp: followUpInputItemsProbe },
    verifies: {
      "tasks.input-items"({ options, array, followUp }) {
        expect(array).toHaveStatus(200).atField("data").toContainTextDeep(options.command);
        expect(followUp).toHaveStatus(200).atField("data").toContainTextDeep(TEXT_OVER_TOKEN_LIMIT);
      },
      "architecture.json-request-bodies": ({ options, array }) => {
        if (containsText(array, options.command)) expect(array).atField("data").toContainTextDeep(MULTIBYTE_LABEL);
        else skipAssertion("the input items do not contain the command");
      },
    },
  }),
];
