import { createStatefulPatch, defineVariant, overrideMethod } from "../../patches/index.ts";
import { listQuestionCallsPatch, shortQuestionLifetimePatch } from "../../patches/turns.ts";
import type { InputRequest } from "../../server/tasks/types.ts";

function assignServerOptionIds(question: InputRequest): InputRequest {
  const labels = question.kind === "confirm" ? ["Allow", "Deny"] : question.options?.map(({ label }) => label);
  return { ...question, options: labels?.map((label, index) => ({ id: `option_${index}`, label })) };
}

/** If a request has two errors, the server may report either. */
const validateAnswerFirstPatch = createStatefulPatch(({ questions }) =>
  overrideMethod("questions", "requirePendingQuestion", (original, task, answer) => {
    const items = task.session.turns.flatMap(({ output }) => output);
    const questionItem = items.find(({ id }) => id === answer.input_request_id);
    if (questionItem?.type === "input_request")
      questions.requireValidAnswer({ ...questionItem, askedBy: task, call: "" }, answer.answer);
    return original(task, answer);
  }),
);

export default [
  defineVariant("questions-expire-after-two-minutes", shortQuestionLifetimePatch),
  defineVariant(
    "server-names-the-options",
    overrideMethod("questions", "parseInputRequest", (original, json) => assignServerOptionIds(original(json))),
    validateAnswerFirstPatch,
  ),
  defineVariant(
    "answer-is-the-result-of-the-asking-call",
    listQuestionCallsPatch,
    createStatefulPatch(({ output }) =>
      overrideMethod("agent", "emitReasoning", (original, task) => {
        const previousTurn = task.session.turns.find(({ id }) => id === task.turn.previousId);
        const call = previousTurn?.output.findLast((item) => item.type === "function_call");
        if (task.input.answer && call) output.addToolResult(task, call.call_id, "The person has answered.");
        return original(task);
      }),
    ),
  ),
];
