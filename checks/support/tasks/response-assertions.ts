/** Assertions on a response object, which a targeted check and an audit share. */

import { expect, type ObservedValue, TERMINAL_STATUSES } from "../index.ts";
import { QUESTION_KINDS } from "./question-helpers.ts";
import { IGNORED_FIELDS_PATH } from "./task-helpers.ts";

export function expectResponseId(response: ObservedValue): void {
  expect(response).atField("id").toStartWith("resp_");
}

export function expectModel(response: ObservedValue): void {
  expect(response).atField("model").toBeNonEmpty();
}

export function expectFallbackFlag(response: ObservedValue): void {
  const requestedModel = response.getField("metadata.requested_model").string;
  if (requestedModel && requestedModel !== response.getField("model").value)
    expect(response).atField("metadata.model_fallback").toEqual(true);
}

export function expectTerminalStatus(response: ObservedValue): void {
  expect(response)
    .atField("status")
    .toBeOneOf(...TERMINAL_STATUSES);
}

export function expectIgnoredField(response: ObservedValue, name: string): void {
  expect(response).atField(IGNORED_FIELDS_PATH).toContain(name);
}

export function expectIgnoredFieldsShape(response: ObservedValue): void {
  const names = response.getField(IGNORED_FIELDS_PATH);
  if (names.isPresent) expect(names).toHaveType("array");
  for (const name of names.getItems()) expect(name).toHaveType("string");
}

export function expectCancellationError(response: ObservedValue): void {
  expect(response.getField("error")).toSatisfy(
    "null, or an error with the code cancelled",
    (error) => !error || response.getField("error.code").value === "cancelled",
  );
}

export function expectQuestionId(question: ObservedValue): void {
  expect(question).atField("id").toStartWith("inreq_");
}

export function expectQuestionKind(question: ObservedValue): void {
  expect(question.getField("kind")).toBeOneOf(...QUESTION_KINDS);
}

export function expectQuestionPrompt(question: ObservedValue): void {
  expect(question).atField("prompt").toBeNonEmpty();
}

export function expectQuestionOptions(question: ObservedValue): void {
  const options = question.getField("options");
  if (question.getField("kind").value === "choice") expect(options).toBeNonEmpty("array");
  for (const option of options.getItems())
    for (const key of ["id", "label"]) expect(option).atField(key).toHaveType("string");
}
