import background from "./background.ts";
import budgetEndings from "./budget-endings.ts";
import deleting from "./deleting.ts";
import harnessAndModel from "./harness-and-model.ts";
import history from "./history.ts";
import idempotency from "./idempotency.ts";
import outputItems from "./output-items.ts";
import postconditions from "./postconditions.ts";
import questionAnswers from "./question-answers.ts";
import questions from "./questions.ts";
import reading from "./reading.ts";
import requestFields from "./request-fields.ts";
import reservedFields from "./reserved-fields.ts";
import responseObject from "./response-object.ts";
import resume from "./resume.ts";
import states from "./states.ts";
import stepBudget from "./step-budget.ts";
import terminalStates from "./terminal-states.ts";
import timeBudget from "./time-budget.ts";

export default [
  responseObject,
  requestFields,
  reservedFields,
  harnessAndModel,
  timeBudget,
  background,
  idempotency,
  reading,
  deleting,
  outputItems,
  states,
  terminalStates,
  history,
  questions,
  questionAnswers,
  resume,
  stepBudget,
  postconditions,
  budgetEndings,
].flat();
