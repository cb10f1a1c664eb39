import { defineThoroughDefect, overrideMethod } from "../../patches/index.ts";
import { shortQuestionLifetimePatch } from "../../patches/turns.ts";

export default [
  defineThoroughDefect(
    "first-parallel-question-stays-pending",
    "tasks.ask-last-item",
    overrideMethod("questions", "askQuestion", async (original, task, ...rest) => {
      const earlierQuestion = task.session.question;
      const outcome = await original(task, ...rest);
      if (earlierQuestion) task.session.question = earlierQuestion;
      return outcome;
    }),
  ),
  defineThoroughDefect(
    "question-expiry-never-enforced",
    "tasks.answer-expired",
    shortQuestionLifetimePatch,
    overrideMethod("questions", "requireUnexpired", () => {}),
  ),
  defineThoroughDefect(
    "question-kind-always-free-text",
    "tasks.ask-user-tool",
    overrideMethod("questions", "parseInputRequest", (original, json) => ({ ...original(json), kind: "free_text" })),
  ),
  defineThoroughDefect(
    "free-text-answer-validated-as-confirm",
    "tasks.answer-shape",
    overrideMethod("questions", "requireValidAnswer", (original, question, answer) =>
      original(question.kind === "free_text" ? { ...question, kind: "confirm" } : question, answer),
    ),
  ),
];
