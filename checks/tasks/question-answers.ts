import {
  CREATE_RESPONSE_ROUTE,
  collectResponseSnapshots,
  collectTerminalResponses,
} from "../../src/traffic/response-snapshots.ts";
import {
  defineCheck,
  defineTrafficProbe,
  type Exchange,
  expect,
  markOptional,
  type ObservedValue,
  skipAssertion,
  throwInconclusive,
  throwNotApplicable,
} from "../support/index.ts";
import { getInputRequests } from "../support/tasks/question-helpers.ts";
import {
  answeredChoiceProbe,
  answerWithoutPreviousIdProbe,
  choiceQuestionProbe,
  invalidAnswersProbe,
  voidedConfirmProbe,
} from "../support/tasks/question-probes.ts";

function collectAnswerRequests(exchanges: readonly Exchange[]): Exchange[] {
  return exchanges.filter(
    ({ route, requestJson }) =>
      route === CREATE_RESPONSE_ROUTE && requestJson.getField("input.0.type").value === "input_response",
  );
}

function findAnsweredQuestion(answerExchange: Exchange, exchanges: readonly Exchange[]): ObservedValue | undefined {
  const id = answerExchange.requestJson.getField("input.0.input_request_id").value;
  return collectTerminalResponses(exchanges)
    .flatMap(getInputRequests)
    .find((question) => question.getField("id").value === id);
}

export default [
  defineCheck({
    id: "T-220",
    title: "An input_response without previous_response_id returns 400 invalid_input",
    uses: { exchange: answerWithoutPreviousIdProbe },
    verifies: { "tasks.answer-needs-previous": ({ exchange }) => expect(exchange).toHaveError(400, "invalid_input") },
  }),
  defineCheck({
    id: "T-221",
    title:
      "POST /v1/responses returns 422 if the answer to a `confirm` question is not yes or no, and 400 if it contains two answers",
    uses: { invalid: invalidAnswersProbe },
    verifies: {
      "tasks.ask-confirm-yes-no": ({ invalid }) =>
        expect(invalid.notYesOrNo).toHaveError(422, "input_response_invalid"),
      "tasks.answer-at-most-one": ({ invalid }) => expect(invalid.multipleAnswers).toHaveError(400, "invalid_input"),
    },
  }),
  defineCheck({
    id: "T-222",
    title:
      "A new message sent instead of an answer lists the pending question in metadata.voided_input_requests, and a later answer returns 409",
    uses: { voided: voidedConfirmProbe },
    verifies: {
      "tasks.other-input-voids": ({ voided }) => expect(voided.task.createExchange).toHaveSuccessStatus(),
      "tasks.voided-reported": ({ voided: { task, id } }) =>
        expect(task).atField("metadata.voided_input_requests").toHaveType("array").toContain(id),
      "tasks.answer-after-void": ({ voided }) => expect(voided.lateAnswer).toHaveError(409, "input_not_pending"),
    },
  }),
  defineCheck({
    id: "T-223",
    title: "The last input_request stays pending until it is answered or expires",
    uses: { choice: choiceQuestionProbe, answers: markOptional(answeredChoiceProbe), exchanges: defineTrafficProbe() },
    verifies: {
      "tasks.ask-stays-pending"({ answers }) {
        if (!answers) return skipAssertion("no answers were sent");
        // The first answer sent is invalid, and the server validates an answer only while its question is pending.
        expect(answers.invalidAnswer).toHaveStatusMatching(
          "the question to be pending",
          (status) => status !== 409 && status !== 410,
        );
      },
      "tasks.ask-last-item"({ choice, answers }) {
        if (!answers || getInputRequests(choice.task).length < 2)
          return skipAssertion("no answers were sent, or the task has fewer than 2 input requests");
        expect(answers.invalidAnswer).toHaveStatusMatching(
          "the last input_request to be the pending one",
          (status) => status !== 409,
        );
      },
      "tasks.answer-expired"({ exchanges }) {
        for (const { exchange, response } of collectResponseSnapshots(collectAnswerRequests(exchanges))) {
          const expiresAt = findAnsweredQuestion(exchange, exchanges)?.getField("expires_at").number ?? Number.NaN;
          // Allow one second between the server's expiry check and the response's created_at.
          const isLate = (response.getField("created_at").number ?? 0) > expiresAt + 1;
          if (isLate) expect(exchange).toHaveError(410, "input_request_expired");
          else skipAssertion("the answer was not sent after the expiry");
        }
      },
      "errors.type-invalid-request-410"({ exchanges }) {
        for (const exchange of collectAnswerRequests(exchanges).filter(({ status }) => status === 410)) {
          expect(exchange).atField("error.type").toEqual("invalid_request_error");
        }
      },
    },
  }),
  defineCheck({
    id: "T-224",
    title: "Answering a choice question with an option's label instead of its id returns 422 input_response_invalid",
    uses: { answers: answeredChoiceProbe },
    verifies: {
      "tasks.answer-invalid"({ answers: { invalidAnswer, answerByLabel } }) {
        if (!answerByLabel)
          throwInconclusive(
            "the agent used the option ids as their labels. Use a model that follows its prompt",
            invalidAnswer,
          );
        // 409 means that the first invalid answer consumed the question, which another requirement covers.
        if (answerByLabel.status !== 409) expect(answerByLabel).toHaveError(422, "input_response_invalid");
        else skipAssertion("the answer returned 409");
      },
    },
  }),
  defineCheck({
    id: "T-457",
    title:
      "When two concurrent POST /v1/responses requests answer one question, one succeeds and the other returns 409 input_not_pending",
    uses: { answers: answeredChoiceProbe },
    verifies: {
      "tasks.answer-twice"({ answers: { task, racingAnswers } }) {
        const competingAnswer = racingAnswers.find((answer) => answer !== task);
        if (!competingAnswer || !task.createExchange.ok)
          throwNotApplicable("the input_request was no longer pending when the two concurrent answers were sent");
        expect(competingAnswer.createExchange).toHaveError(409, "input_not_pending");
      },
    },
  }),
];
