import { containsText } from "../../src/traffic/text-search.ts";
import { findCallsContaining, findResultsContaining, getToolResults, hasResult } from "../../src/traffic/tool-calls.ts";
import { passesControlQuestion } from "../support/agent-reply.ts";
import {
  defineCheck,
  type Exchange,
  expect,
  markOptional,
  type ObservedValue,
  requireCompletedTask,
  requireSuccess,
  skipAssertion,
  type Task,
  throwInconclusive,
} from "../support/index.ts";
import {
  getAskUserArguments,
  requireLastQuestion,
  requireQuestionAsked,
  requireQuestionId,
} from "../support/tasks/question-helpers.ts";
import {
  answeredChoiceProbe,
  answeredSecretProbe,
  CHOICE_QUESTION,
  choiceQuestionProbe,
  QUESTION_NOTE_FILENAME,
  SELECTED_OPTION,
  secretQuestionProbe,
  UNSELECTED_OPTION,
} from "../support/tasks/question-probes.ts";
import {
  expectQuestionId,
  expectQuestionKind,
  expectQuestionOptions,
  expectQuestionPrompt,
} from "../support/tasks/response-assertions.ts";

function expectEndedOnQuestion(task: Task): void {
  expect(requireQuestionAsked(task)).atField("status").toEqual("incomplete");
  expect(task).atField("incomplete_details.reason").toEqual("input_required");
}

/** Lowercases `text` and removes whitespace and Markdown markers. */
function normalizeText(text: string | undefined): string {
  return (text ?? "").toLowerCase().replace(/[\s*_`]+/g, "");
}

/** `answers` is an optional dependency, so that a check can still evaluate a question that could not be answered. */
function requireAnswers<Answers>({
  choice,
  answers,
}: {
  choice: { task: Task };
  answers: Answers | undefined;
}): Answers {
  requireQuestionId(choice.task, CHOICE_QUESTION);
  return (
    answers ?? throwInconclusive("the question was consumed or expired before all test answers were sent", choice.task)
  );
}

function expectStillPending(exchange: Exchange, precedingRequest: string): void {
  expect(exchange).toHaveStatusMatching(
    `the question to be still pending after ${precedingRequest}`,
    (status) => status !== 409,
  );
}

function getMessageItems(task: Task): ObservedValue[] {
  return task.getField("output").filterItems("type", "message");
}

function expectMessagesToContainPrompt(messages: ObservedValue[], task: Task): void {
  const prompt = requireLastQuestion(task).getField("prompt").string;
  const parts = messages.flatMap((message) => message.getField("content").getItems());
  const text = parts.map((part) => part.getField("text").string ?? "").join("");
  if (prompt)
    expect(task.deriveValue("message text", text)).toMeetCondition(
      normalizeText(text).includes(normalizeText(prompt)),
      `the question: ${prompt}`,
    );
  else skipAssertion("the question has no prompt");
}

function expectNoSecret(values: ObservedValue[], secret: string): void {
  for (const value of values.filter(({ isPresent }) => isPresent)) {
    expect(value).toMeetCondition(
      !containsText(value, secret),
      "no occurrence of the answer to a secret question",
      "the secret answer",
    );
  }
}

export default [
  defineCheck({
    id: "T-13",
    title:
      "A task that asks a question ends incomplete with an input_request item, and an input_response continues the session",
    uses: { choice: choiceQuestionProbe, answers: markOptional(answeredChoiceProbe) },
    verifies: {
      "tasks.ask-ends-incomplete": ({ choice }) => expectEndedOnQuestion(choice.task),
      "tasks.item-input-request": ({ choice }) => expect(requireLastQuestion(choice.task)).toHaveType("object"),
      "tasks.ask-item-id": ({ choice }) => expectQuestionId(requireLastQuestion(choice.task)),
      "tasks.ask-item-kind": ({ choice }) => expectQuestionKind(requireLastQuestion(choice.task)),
      "tasks.ask-item-prompt": ({ choice }) => expectQuestionPrompt(requireLastQuestion(choice.task)),
      "tasks.ask-item-options": ({ choice }) => expectQuestionOptions(requireLastQuestion(choice.task)),
      "tasks.ask-text-in-message": ({ choice }) =>
        expectMessagesToContainPrompt(getMessageItems(choice.task), choice.task),
      "tasks.answer-invalid": (data) =>
        expect(requireAnswers(data).invalidAnswer).toHaveError(422, "input_response_invalid"),
      "tasks.answer-unknown-id": (data) => expect(requireAnswers(data).unknown).toHaveError(409, "input_not_pending"),
      "tasks.answer-invalid-stays-pending"(data) {
        const { invalidAnswer, answerByLabel, task } = requireAnswers(data);
        if (invalidAnswer.status === 422) expectStillPending(answerByLabel ?? task.createExchange, "an invalid answer");
        else skipAssertion("the invalid answer did not return 422");
      },
      "tasks.ask-stays-pending"(data) {
        const { answerByLabel, task } = requireAnswers(data);
        if (answerByLabel?.status === 422) expectStillPending(task.createExchange, "an answer to an unknown question");
        else skipAssertion("the answer with an option's label did not return 422");
      },
      "tasks.answer-shape tasks.input-response-standalone"(data) {
        const { invalidAnswer, task } = requireAnswers(data);
        if (invalidAnswer.status !== 422 || task.createExchange.status !== 409)
          expect(task.createExchange).toHaveStatus(200);
        else skipAssertion("the question was no longer pending after the invalid answer");
      },
      "tasks.answer-continues-session"(data) {
        const [questionTask, { task }] = [data.choice.task, requireAnswers(data)];
        if (!task.createExchange.ok) return skipAssertion("the task request did not return 2xx");
        expect(task).atField("metadata.session_id").toEqual(questionTask.sessionId);
        expect(task).atField("previous_response_id").toEqual(questionTask.id);
      },
      "tasks.answer-twice": ({ answers }) => {
        if (answers?.duplicateAnswer) expect(answers.duplicateAnswer).toHaveError(409, "input_not_pending");
        else skipAssertion("the answer was not repeated");
      },
    },
  }),
  defineCheck({
    id: "T-14",
    title: "The answer to a secret question appears in no response object and no input_items list",
    uses: { answered: answeredSecretProbe },
    verifies: {
      "tasks.secret-never-returned"({ answered: { task, reads, secret } }) {
        expectNoSecret([task, ...reads], secret);
        if (task.status === "failed") requireCompletedTask(task);
      },
    },
  }),
  defineCheck({
    id: "T-210",
    title: "The answer to a secret question appears in no stream event and no session turn",
    uses: { answered: answeredSecretProbe },
    verifies: {
      "tasks.secret-never-returned"({ answered: { task, secret } }) {
        const deltas = task.createExchange.deriveValue(
          "joined deltas",
          task.events.map((event) => event.getField("delta").string ?? "").join(""),
        );
        expectNoSecret([...task.events, deltas], secret);
      },
      "tasks.secret-by-reference"({ answered: { transcript, secret } }) {
        if (transcript?.ok) expectNoSecret([transcript], secret);
        else skipAssertion("GET of the transcript did not return 2xx");
      },
    },
  }),
  defineCheck({
    id: "T-211",
    title: "A streamed task that asks a question ends with a response.incomplete event",
    uses: { task: secretQuestionProbe },
    verifies: {
      "tasks.ask-ends-incomplete": ({ task }) => expectEndedOnQuestion(task),
      "streaming.incomplete-event-question"({ task }) {
        const terminalEvent = requireQuestionAsked(task).events.findLast((event) => event.isTerminal);
        if (terminalEvent && task.status === "incomplete")
          expect(terminalEvent).atField("type").toEqual("response.incomplete");
        else skipAssertion("the stream has no terminal event, or the task status is not incomplete");
      },
    },
  }),
  defineCheck({
    id: "T-212",
    title:
      "An input_request item has the `kind` that the agent passed to ask_user, and the last output message contains the question's prompt",
    uses: { choice: choiceQuestionProbe },
    verifies: {
      "tasks.ask-text-in-message": ({ choice }) =>
        expectMessagesToContainPrompt(getMessageItems(choice.task).slice(-1), choice.task),
      "tasks.ask-user-tool"({ choice: { task } }) {
        // The tool's arguments are observable only if the output includes the call.
        const kinds = getAskUserArguments(task).map((callArguments) => callArguments.getField("kind").value);
        if (kinds.length > 0 && kinds.every((kind) => kind === "choice")) {
          expect(requireLastQuestion(task)).atField("kind").toEqual("choice");
        }
      },
    },
  }),
  defineCheck({
    id: "T-213",
    title: "The answer in an input_response is passed to the harness",
    uses: { answers: answeredChoiceProbe },
    verifies: {
      "tasks.answer-reaches-harness"({ answers: { task } }) {
        requireSuccess(task.createExchange, "tasks.answer-shape");
        const reply = requireCompletedTask(task).outputText.toLowerCase();
        const namesUnselectedOption =
          passesControlQuestion(task) && reply.split("\n").some((line) => line.startsWith(UNSELECTED_OPTION));
        if (!reply.includes(SELECTED_OPTION) && !namesUnselectedOption) {
          throwInconclusive(
            "the agent's reply does not name the answer it received. Use a model that follows its prompt",
            task,
          );
        }
        expect(task.deriveValue("reply", reply)).toContain(SELECTED_OPTION);
      },
    },
  }),
  defineCheck({
    id: "T-214",
    title: "Files that the agent wrote before it asked a question are still in its working directory after the answer",
    uses: { choice: choiceQuestionProbe, answers: answeredChoiceProbe },
    verifies: {
      "tasks.ask-keeps-workspace"({ choice: { task: questionTask, note }, answers: { task } }) {
        requireSuccess(task.createExchange, "tasks.answer-shape");
        const wasRead = findCallsContaining(task, `cat ${QUESTION_NOTE_FILENAME}`).some((call) =>
          hasResult(task, call),
        );
        const wasWritten =
          findCallsContaining(questionTask, `cat ${QUESTION_NOTE_FILENAME}`).length > 0 &&
          findResultsContaining(questionTask, note).length > 0;
        if (!wasWritten || !wasRead) {
          throwInconclusive(
            "the output does not show a file read both before and after the question. Use a model that follows its prompt",
            task,
          );
        }
        const outputs = getToolResults(task).map((result) => result.getField("output").value);
        expect(task.deriveValue("tool results", outputs)).toContainTextDeep(note);
      },
    },
  }),
];
