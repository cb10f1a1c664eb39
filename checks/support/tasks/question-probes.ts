import { skipWithoutCapability } from "../../../src/definition/gates.ts";
import { CONTROL_QUESTION } from "../agent-reply.ts";
import {
  createNonce,
  createUnknownId,
  defineProbe,
  type Exchange,
  encodePath,
  type RequestOptions,
  requireSuccess,
  type Step,
  type TargetClient,
  type Task,
  type TaskFields,
  throwBlocked,
} from "../index.ts";
import { runTaskWithExtraFields } from "../plugins/fixture-traffic.ts";
import { sendConcurrently } from "../race.ts";
import { pollTranscript } from "../sessions/transcript.ts";
import { buildMessagePairs, SHORT_HISTORY_PAIR_COUNT } from "./history-probes.ts";
import {
  type AskUserArguments,
  findOption,
  requireLastQuestion,
  requireNotExpired,
  requireQuestionId,
} from "./question-helpers.ts";

/** Not the first option, which a server might forward regardless of the answer. */
export const SELECTED_OPTION = "blue";
export const UNSELECTED_OPTION = "green";
export const QUESTION_NOTE_FILENAME = "before-question.txt";

export const CHOICE_QUESTION: AskUserArguments = {
  kind: "choice",
  prompt: "Which colour?",
  options: [UNSELECTED_OPTION, SELECTED_OPTION].map((id) => ({ id, label: `Paint it ${id}` })),
};
const SECRET_QUESTION: AskUserArguments = { kind: "secret", prompt: "What is the made-up test phrase?" };
const CONFIRM_QUESTION: AskUserArguments = { kind: "confirm", prompt: "Shall I stop here?" };

/** A question that awaits its answer. */
interface PendingQuestion {
  questionTask: Task;
  id: string;
}

function buildAskUserStep(question: AskUserArguments): Step {
  return { do: "askUser", arguments: JSON.stringify(question) };
}

export function buildAnswerItem(id: string, answer: string): object {
  return { type: "input_response", input_request_id: id, answer };
}

/** Returns a valid answer to a confirm question, which may define options, so a request has only one invalid part. */
function getValidConfirmAnswer({ questionTask }: PendingQuestion): string {
  return requireLastQuestion(questionTask).getField("options.0.id").string ?? "yes";
}

/** Sends an answer that the server should reject. */
export async function sendAnswerExpectingRejection(
  server: TargetClient,
  { questionTask, id }: PendingQuestion,
  answer: string,
  fields?: TaskFields,
): Promise<Exchange> {
  return requireNotExpired(
    await server.sendFollowUpExpectingRejection(questionTask.id, { input: [buildAnswerItem(id, answer)], ...fields }),
    questionTask,
  );
}

/** Blocks on `requirementId` if an invalid answer was accepted: that consumes the question that later steps need. */
function requireRejection(requirementId: string, exchange: Exchange): Exchange {
  return exchange.ok
    ? throwBlocked(requirementId, exchange.deriveValue("status", exchange.status), "an error response")
    : exchange;
}

async function submitAnswer(
  server: TargetClient,
  { questionTask, id }: PendingQuestion,
  text: string,
  stream?: boolean,
  options?: RequestOptions,
): Promise<Task> {
  const handle = await server.tryStartTask(
    {
      previous_response_id: questionTask.id,
      input: [buildAnswerItem(id, text)],
      stream,
    },
    options,
  );
  requireNotExpired(handle.task.createExchange, questionTask);
  return handle.waitForTerminalStatus();
}

/** The agent writes a file, asks a choice question, and is instructed to read the file after the answer. */
export const choiceQuestionProbe = defineProbe({
  taskCount: 1,
  notApplicableIf: skipWithoutCapability("input_requests"),
  async run(server) {
    const noteToken = createNonce();
    const steps = server.buildPrompt(
      { do: "runCommand", command: `echo ${noteToken} > ${QUESTION_NOTE_FILENAME} && cat ${QUESTION_NOTE_FILENAME}` },
      buildAskUserStep(CHOICE_QUESTION),
      { do: "runCommand", command: `cat ${QUESTION_NOTE_FILENAME}` },
      ...CONTROL_QUESTION,
    );
    return {
      note: noteToken,
      task: await server.runTask({ input: `${steps}\nEnd with a line of just the colour that I picked.` }),
    };
  },
});

/** Sends invalid answers, then the valid answer twice at once and once more. If the label is accepted as an id, it is the valid answer. */
export const answeredChoiceProbe = defineProbe({
  taskCount: 1,
  changes: { choice: choiceQuestionProbe },
  async run(server, { choice: { task: questionTask } }) {
    const pendingQuestion = { questionTask, id: requireQuestionId(questionTask, CHOICE_QUESTION) };
    const unknownQuestion = { questionTask, id: createUnknownId("inreq_") };
    const invalidAnswer = requireRejection(
      "tasks.answer-invalid",
      await sendAnswerExpectingRejection(server, pendingQuestion, "purple"),
    );
    const option = findOption(requireLastQuestion(questionTask), SELECTED_OPTION);
    const [selectedId = SELECTED_OPTION, label] = [option?.getField("id").string, option?.getField("label").string];
    const answerByLabel =
      label && label.toLowerCase() !== selectedId.toLowerCase()
        ? await submitAnswer(server, pendingQuestion, label)
        : undefined;
    const unknownIdRejection = requireRejection(
      "tasks.answer-unknown-id",
      await sendAnswerExpectingRejection(server, unknownQuestion, selectedId),
    );
    const racingAnswers = answerByLabel?.createExchange.ok
      ? [answerByLabel]
      : await sendConcurrently(server, 2, (options) =>
          submitAnswer(server, pendingQuestion, selectedId, undefined, options),
        );
    const task = racingAnswers.find(({ createExchange }) => createExchange.ok) ?? (racingAnswers[0] as Task);
    const duplicateAnswer = task.createExchange.ok
      ? await sendAnswerExpectingRejection(server, pendingQuestion, selectedId)
      : undefined;
    return {
      invalidAnswer,
      answerByLabel: answerByLabel?.createExchange,
      unknown: unknownIdRejection,
      task,
      racingAnswers,
      duplicateAnswer,
    };
  },
});

/**
 * A streamed task that asks a secret question and then a confirm question, which saves one task.
 * If the session will be branched and the server supports input_history, it starts with earlier messages.
 */
export const secretQuestionProbe = defineProbe({
  taskCount: 1,
  notApplicableIf: skipWithoutCapability("input_requests"),
  async run(server) {
    const { capabilities } = server.target;
    const fields = {
      steps: [buildAskUserStep(SECRET_QUESTION), buildAskUserStep(CONFIRM_QUESTION)],
      stream: capabilities.has("streaming"),
    };
    if (!capabilities.has("session_branching") || !capabilities.has("input_history")) return server.runTask(fields);
    const input = [
      ...buildMessagePairs(SHORT_HISTORY_PAIR_COUNT),
      { role: "user", content: server.buildPrompt(...fields.steps) },
    ];
    return runTaskWithExtraFields(server, fields, { input });
  },
});

export const answeredSecretProbe = defineProbe({
  taskCount: 1,
  changes: { questionTask: secretQuestionProbe },
  async run(server, { questionTask }) {
    const secret = createNonce();
    const pendingQuestion = { questionTask, id: requireQuestionId(questionTask, SECRET_QUESTION) };
    const task = await submitAnswer(server, pendingQuestion, secret, server.target.capabilities.has("streaming"));
    requireSuccess(task.createExchange, "tasks.answer-shape");
    const readPaths = [
      encodePath`/v1/responses/${questionTask.id}`,
      encodePath`/v1/responses/${task.id}`,
      encodePath`/v1/responses/${task.id}/input_items`,
    ];
    const readExchanges = await Promise.all(readPaths.map((readPath) => server.get(readPath)));
    return { secret, task, reads: readExchanges, transcript: await pollTranscript(server, task) };
  },
});

export const pendingConfirmProbe = defineProbe({
  reads: { secret: answeredSecretProbe },
  run: async (_, { secret: { task } }): Promise<PendingQuestion> => ({
    questionTask: task,
    id: requireQuestionId(task, CONFIRM_QUESTION),
  }),
});

/** Invalid answers, after which the confirm question must still be pending. */
export const invalidAnswersProbe = defineProbe({
  changes: { pending: pendingConfirmProbe },
  async run(server, { pending }) {
    const sendInvalidAnswer = async (requirementId: string, text: string, fields?: TaskFields): Promise<Exchange> =>
      requireRejection(requirementId, await sendAnswerExpectingRejection(server, pending, text, fields));
    const validAnswer = getValidConfirmAnswer(pending);
    const twoAnswers = [
      buildAnswerItem(pending.id, validAnswer),
      buildAnswerItem(pending.id, validAnswer === "yes" ? "no" : validAnswer),
    ];
    return {
      notYesOrNo: await sendInvalidAnswer("tasks.ask-confirm-yes-no", "perhaps"),
      multipleAnswers: await sendInvalidAnswer("tasks.answer-at-most-one", validAnswer, { input: twoAnswers }),
      branching: server.target.capabilities.has("session_branching")
        ? await sendInvalidAnswer("sessions.branch-with-answer", validAnswer, { branch: true })
        : undefined,
    };
  },
});

/** Sends an ordinary task instead of answering the confirm question, and then sends the answer. */
export const voidedConfirmProbe = defineProbe({
  taskCount: 1,
  deletes: { pending: pendingConfirmProbe },
  async run(server, { pending }) {
    const task = await server.runTask(
      { previous_response_id: pending.questionTask.id },
      { requirementId: "tasks.other-input-voids" },
    );
    return {
      id: pending.id,
      task,
      lateAnswer: await sendAnswerExpectingRejection(server, pending, getValidConfirmAnswer(pending)),
    };
  },
});

export const answerWithoutPreviousIdProbe = defineProbe({
  notApplicableIf: skipWithoutCapability("input_requests"),
  run: (server) => server.sendTaskExpectingRejection({ input: [buildAnswerItem(createUnknownId("inreq_"), "yes")] }),
});
