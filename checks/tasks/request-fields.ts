import { containsText } from "../../src/traffic/text-search.ts";
import { expectReplyHasToken, reportsMissingValue } from "../support/agent-reply.ts";
import { expectMissingInputError } from "../support/errors/rejections.ts";
import {
  defineCheck,
  defineProbe,
  encodePath,
  expect,
  isObject,
  markOptional,
  requireCompletedTask,
  skipAssertion,
  type Task,
  throwInconclusive,
  throwNotApplicable,
} from "../support/index.ts";
import { UNKNOWN_FIELD } from "../support/request-forms/forms.ts";
import { taskBodyFormsProbe } from "../support/request-forms/probes.ts";
import { expectFormsHandled } from "../support/request-forms/try-forms.ts";
import { contextSetupTaskProbe } from "../support/sessions/conversation-context-probes.ts";
import { followUpTaskProbe, MAX_OUTPUT_TOKENS, TEXT_OVER_TOKEN_LIMIT } from "../support/tasks/follow-up-probes.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";
import { FALSY_UNKNOWN_FIELD, minimalTaskProbe, optionalFieldsTaskProbe } from "../support/tasks/request-probes.ts";
import {
  expectTaskAccepted,
  IGNORED_FIELDS_PATH,
  isFieldIgnored,
  requireAcceptedTask,
} from "../support/tasks/task-helpers.ts";

const stringContentItemsProbe = defineProbe({
  reads: { minimal: minimalTaskProbe },
  async run(server, { minimal }) {
    const id = minimal.stringContent.createExchange.ok && minimal.stringContent.getField("id").string;
    return id ? server.get(encodePath`/v1/responses/${id}/input_items`) : undefined;
  },
});

/** Asserts that the reply has `token`. Returns false, with no assertion, if the agent also did not report it missing. */
function expectTokenReceived(task: Task, token: string, missingToken: string, source: string): boolean {
  if (!task.outputText.includes(token) && !reportsMissingValue(task, missingToken)) return false;
  expectReplyHasToken(task, token, missingToken, source);
  return true;
}

export default [
  defineCheck({
    id: "T-101",
    title: "POST /v1/responses without input returns 400 or 422",
    uses: {
      exchange: defineProbe({
        run: (server) => server.sendTaskExpectingRejection({ input: undefined, background: true }),
      }),
    },
    verifies: {
      "tasks.input-required": ({ exchange }) => expectMissingInputError(exchange),
    },
  }),
  defineCheck({
    id: "T-102",
    title: "POST /v1/responses with stream absent or false returns one JSON object",
    uses: { baseline: blockingTaskProbe, options: optionalFieldsTaskProbe },
    verifies: {
      "tasks.stream-default-false"({ baseline, options }) {
        expectTaskAccepted(options.unstreamed);
        for (const { createExchange } of [baseline, options.unstreamed]) {
          expect(createExchange).toMeetCondition(
            isObject(createExchange.value),
            "one JSON object",
            createExchange.mediaType,
          );
        }
      },
    },
  }),
  defineCheck({
    id: "T-103",
    title: "POST /v1/responses accepts client metadata and an unknown field, which it lists in metadata.ignored_fields",
    uses: { options: optionalFieldsTaskProbe },
    verifies: {
      "tasks.metadata-accepted": ({ options }) => expectTaskAccepted(options.metadata),
      "tasks.unknown-fields-ignored": ({ options }) => [options.unknown, options.itemFields].map(expectTaskAccepted),
      "tasks.ignored-fields-reported": ({ options }) =>
        expect(options.unknown).atField(IGNORED_FIELDS_PATH).toContain(UNKNOWN_FIELD).toContain(FALSY_UNKNOWN_FIELD),
    },
  }),
  defineCheck({
    id: "T-104",
    title:
      "max_step, timeout_seconds and max_output_tokens are accepted, also as null, and max_output_tokens limits the output",
    uses: { options: optionalFieldsTaskProbe, followUp: followUpTaskProbe },
    verifies: {
      "tasks.max-step-accepted": ({ options }) => expectTaskAccepted(options.maxStep),
      "tasks.timeout-seconds-accepted": ({ options }) => expectTaskAccepted(options.timeout),
      "tasks.max-output-tokens": ({ followUp }) => expectTaskAccepted(followUp.tokenLimited),
      "schema.request-accepted": ({ options, followUp }) => [options.nulls, followUp.nulls].map(expectTaskAccepted),
      "tasks.max-output-tokens-applied"({ followUp: { tokenLimited } }) {
        const isLimitRespected =
          isFieldIgnored(tokenLimited, "max_output_tokens") || !tokenLimited.outputText.includes(TEXT_OVER_TOKEN_LIMIT);
        const expected = `at most ${MAX_OUTPUT_TOKENS} tokens, or max_output_tokens in metadata.ignored_fields`;
        if (tokenLimited.outputText)
          expect(tokenLimited)
            .atField("output")
            .toMeetCondition(isLimitRespected, expected, "a reply of at least twice that length");
        else skipAssertion("the task has no output text");
      },
    },
  }),
  defineCheck({
    id: "T-105",
    title: "POST /v1/responses passes the `instructions` field to the agent, for that task only",
    uses: { options: optionalFieldsTaskProbe, next: markOptional(contextSetupTaskProbe) },
    verifies: {
      "tasks.instructions-applied"({ options: { instructions: task, tokens } }) {
        if (isFieldIgnored(requireAcceptedTask(task, "tasks.instructions-applied"), "instructions")) {
          throwNotApplicable("the server ignored the `instructions` field and listed it in metadata.ignored_fields");
        }
        if (
          !reportsMissingValue(task, tokens.noInstructionWord) &&
          !requireCompletedTask(task).outputText.includes(tokens.instructionWord)
        ) {
          throwInconclusive(
            "the agent neither followed its instructions nor reported them missing. Select another model with --model",
            task,
          );
        }
        expect(task.deriveValue("reply", task.outputText)).toContain(tokens.instructionWord);
      },
      "tasks.instructions-this-task-only"({ options: { instructions: first, tokens }, next }) {
        // An agent may repeat its earlier reply, so only a token that it never output proves a leak.
        if (
          !next?.isContinuation ||
          !next.task.outputText ||
          containsText(first.getField("output"), tokens.undisclosed)
        )
          return skipAssertion("the continuation has no reply, or the first output contains the token");
        expect(next.task.deriveValue("reply", next.task.outputText)).notToContain(tokens.undisclosed);
      },
    },
  }),
  defineCheck({
    id: "T-106",
    title:
      "POST /v1/responses accepts an array of messages in the `input` field, and passes every text part to the agent",
    uses: { options: optionalFieldsTaskProbe },
    verifies: {
      "tasks.input-array": ({ options }) => expectTaskAccepted(options.array),
      "tasks.input-text"({ options: { array, tokens } }) {
        requireAcceptedTask(array, "tasks.input-array");
        if (!expectTokenReceived(array, tokens.firstPart, tokens.noFirstPart, "the message's first text part"))
          skipAssertion("the agent did not answer the question about the first text part");
        if (!expectTokenReceived(array, tokens.secondPart, tokens.noSecondPart, "a later text part of the message")) {
          throwInconclusive(
            "the agent neither returned the token from its input nor reported it missing. Select another model with --model",
            array,
          );
        }
      },
    },
  }),
  defineCheck({
    id: "T-420",
    title:
      "POST /v1/responses passes a long string message to the agent, and GET /v1/responses/{id}/input_items returns its exact text",
    uses: { minimal: minimalTaskProbe, items: markOptional(stringContentItemsProbe) },
    verifies: {
      "tasks.input-array"({ minimal: { stringContent: task, tokens } }) {
        expectTaskAccepted(task);
        if (!expectTokenReceived(task, tokens.end, tokens.noEnd, "the end of the message's string content"))
          skipAssertion("the agent did not answer the question about the message");
      },
      "tasks.input-items"({ minimal: { content, tokens }, items }) {
        if (!items?.ok || !containsText(items, tokens.start))
          return skipAssertion("the input items do not contain the start of the message");
        expect(items).atField("data").toContainTextDeep(content);
      },
    },
  }),
  defineCheck({
    id: "T-421",
    title:
      "POST /v1/responses parses every valid body format, and returns 404 for an unknown harness also when `stream` or `background` is true",
    uses: { forms: taskBodyFormsProbe },
    verifies: {
      "schema.request-accepted": ({ forms }) =>
        expectFormsHandled([forms], "stringContent", "itemFields", "emptyValues"),
      "tasks.unknown-fields-ignored": ({ forms }) => expectFormsHandled([forms], "nestedUnknown", "responsesApiFields"),
      "tasks.metadata-accepted": ({ forms }) => expectFormsHandled([forms], "metadata"),
      "tasks.input-other-items": ({ forms }) => expectFormsHandled([forms], "bareText", "otherRoles"),
      "tasks.unknown-harness": ({ forms }) => expectFormsHandled([forms], "stream", "background"),
    },
  }),
];
