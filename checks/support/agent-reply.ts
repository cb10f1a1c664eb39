/** An agent's reply is evidence against the server only as a prescribed token, with a correct control question. */

import { throwInconclusive } from "../../src/assert/skip-signals.ts";
import type { Step } from "../../src/common/prompt.ts";
import { createNonce } from "../../src/driver/run-tag.ts";
import type { Task } from "../../src/driver/task.ts";
import { expect } from "./index.ts";

const CONTROL_TOKENS = { label: "control", value: createNonce(), otherwise: createNonce() };

/** A question whose answer is in the same prompt. Every prompt that offers a "missing value" token includes it. */
export const CONTROL_QUESTION: Step[] = [
  { do: "tell", label: CONTROL_TOKENS.label, value: CONTROL_TOKENS.value },
  { do: "lookUp", label: CONTROL_TOKENS.label, otherwise: CONTROL_TOKENS.otherwise },
];

/** Matches whole lines only, so that an agent that echoes its prompt does not match. */
export function hasReplyLine(task: Task, token: string): boolean {
  const stripNonWordCharacters = (text: string): string => text.replace(/\W/g, "");
  return task.outputText.split("\n").some((line) => stripNonWordCharacters(line) === stripNonWordCharacters(token));
}

/** Whether the agent answered `CONTROL_QUESTION` correctly, and so reports its context reliably. */
export function passesControlQuestion(task: Task): boolean {
  return hasReplyLine(task, CONTROL_TOKENS.value) && !task.outputText.includes(CONTROL_TOKENS.otherwise);
}

/** Whether the agent passed the control question and replied with `token`, which means "value missing". */
export function reportsMissingValue(task: Task, token: string): boolean {
  return passesControlQuestion(task) && hasReplyLine(task, token);
}

/** Makes the check inconclusive for lack of evidence: `throwPromptNotFollowed(task, "call its tool")`. */
export function throwPromptNotFollowed(task: Task, expectedAction: string): never {
  return throwInconclusive(`The agent did not ${expectedAction}. Set --model to a model that follows the prompt`, task);
}

/** Asserts that the reply has `token`. Call it only if the reply has that token or reports `missingToken`. */
export function expectReplyHasToken(task: Task, token: string, missingToken: string, source: string): void {
  expect(task.deriveValue("reply", task.outputText)).toMeetCondition(
    task.outputText.includes(token),
    `${token}, from ${source}`,
    `${missingToken}, the agent's token for "not received"`,
  );
}
