import backgroundChecks from "./background.ts";
import budgetEndingChecks from "./budget-endings.ts";
import deletionChecks from "./deleting.ts";
import harnessAndModelChecks from "./harness-and-model.ts";
import historyChecks from "./history.ts";
import idempotencyChecks from "./idempotency.ts";
import outputItemChecks from "./output-items.ts";
import questionAnswerChecks from "./question-answers.ts";
import questionChecks from "./questions.ts";
import retrievalChecks from "./reading.ts";
import requestFieldChecks from "./request-fields.ts";
import reservedFieldChecks from "./reserved-fields.ts";
import responseObjectChecks from "./response-object.ts";
import resumeChecks from "./resume.ts";
import statusChecks from "./states.ts";
import stepBudgetChecks from "./step-budget.ts";
import terminalStatusChecks from "./terminal-states.ts";
import timeBudgetChecks from "./time-budget.ts";

export default [
  responseObjectChecks,
  requestFieldChecks,
  reservedFieldChecks,
  harnessAndModelChecks,
  timeBudgetChecks,
  backgroundChecks,
  idempotencyChecks,
  retrievalChecks,
  deletionChecks,
  outputItemChecks,
  statusChecks,
  terminalStatusChecks,
  historyChecks,
  questionChecks,
  questionAnswerChecks,
  resumeChecks,
  stepBudgetChecks,
  budgetEndingChecks,
].flat();
