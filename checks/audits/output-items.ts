import { MALFORMED_ARGUMENTS } from "../../src/common/scripted-model.ts";
import { getAnnotations } from "../../src/traffic/citations.ts";
import { memoizeSelector } from "../../src/traffic/memoize.ts";
import { collectResponseObjects, collectTerminalResponses } from "../../src/traffic/response-snapshots.ts";
import { getToolCalls, hasResult } from "../../src/traffic/tool-calls.ts";
import { defineAudit, type Exchange, expect, type ObservedValue, parseJson, skipAssertion } from "../support/index.ts";
import { contextSetupTaskProbe } from "../support/sessions/conversation-context-probes.ts";
import { optionalFieldsTaskProbe } from "../support/tasks/request-probes.ts";

/** Excludes the truncated items of `type` that a stopped task may contain. */
function getCompletedItems(response: ObservedValue, type: string): ObservedValue[] {
  const isCompleted = (item: ObservedValue): boolean =>
    [response, item].some((candidate) => candidate.getField("status").value === "completed");
  return response.getField("output").filterItems("type", type).filter(isCompleted);
}

function buildItemAssertion(
  type: string,
  assertItem: (item: ObservedValue) => unknown,
): (response: ObservedValue) => void {
  return (response) => {
    for (const item of getCompletedItems(response, type)) assertItem(item);
  };
}

const indexTerminalResponses = memoizeSelector(
  (exchanges) =>
    new Map(collectTerminalResponses(exchanges).map((response) => [response.getField("id").value, response])),
);

/** A continuation may contain the result of a call left pending by the previous task, such as an input request. */
function collectMatchableCalls(response: ObservedValue, exchanges: readonly Exchange[]): ObservedValue[] | undefined {
  const previousId = response.getField("previous_response_id").string;
  const previousResponse = previousId ? indexTerminalResponses(exchanges).get(previousId) : undefined;
  // A capture may begin after the previous response.
  if (previousId && !previousResponse && response.location.exchange.missingEvidence) return undefined;
  const pendingCalls = previousResponse
    ? getToolCalls(previousResponse).filter((call) => !hasResult(previousResponse, call))
    : [];
  return [...getToolCalls(response), ...pendingCalls];
}

export default [
  defineAudit({
    id: "T-132",
    title: "Every item in a response's `output` array, and every annotation in it, matches its schema",
    minimalProbes: [optionalFieldsTaskProbe],
    selectValues: collectResponseObjects,
    verifies: {
      "schema.output-item-valid"(response) {
        for (const item of response.getField("output").getItems()) expect(item).toMatchSchema("OutputItem");
      },
      "schema.annotation-valid"(response) {
        for (const annotation of getAnnotations(response)) expect(annotation).toMatchSchema("Annotation");
      },
    },
  }),
  defineAudit({
    id: "T-133",
    title: "Output items of type message, reasoning, function_call and function_call_output have their required fields",
    minimalProbes: [optionalFieldsTaskProbe],
    selectValues: collectTerminalResponses,
    verifies: {
      "tasks.item-message": buildItemAssertion("message", (item) => {
        expect(item).atField("content").toHaveType("array");
        if (item.getField("role").isPresent) expect(item).atField("role").toEqual("assistant");
        const texts = item
          .getField("content")
          .getItems()
          .filter((part) => part.getField("text").isPresent || part.getField("type").value === "output_text");
        for (const part of texts) {
          expect(part).atField("type").toEqual("output_text");
          expect(part).atField("text").toHaveType("string");
        }
      }),
      "tasks.item-reasoning": buildItemAssertion("reasoning", (item) => {
        if (item.getField("summary").isPresent) expect(item).atField("summary").toHaveType("array");
        for (const part of item.getField("summary").getItems()) expect(part).atField("text").toHaveType("string");
      }),
      "tasks.item-function-call": buildItemAssertion("function_call", (item) => {
        expect(item).toMatchSchema("OutputItemPayload");
        const json = item.getField("arguments").string;
        // A server may relay what the scripted model was told to send.
        if (json && json !== MALFORMED_ARGUMENTS)
          expect(item)
            .atField("arguments")
            .toMeetCondition(parseJson(json) !== undefined, "a JSON-encoded string");
      }),
      "tasks.item-function-call-output"(response, exchanges) {
        const results = getCompletedItems(response, "function_call_output");
        if (results.length === 0) return;
        const calls = collectMatchableCalls(response, exchanges);
        if (!calls) return skipAssertion("the traffic lacks the previous response");
        const callIds = new Set(calls.map((call) => call.getField("call_id").value));
        for (const item of results) {
          expect(item).toMatchSchema("OutputItemPayload");
          const id = item.getField("call_id");
          const hasMatchingCall = callIds.has(id.value);
          expect(id).toMeetCondition(
            hasMatchingCall,
            "the call_id of a function_call in this output, or of one pending from the previous response",
          );
        }
      },
    },
  }),
  defineAudit({
    id: "T-455",
    title: "Different tool calls of one response have different call_id values",
    minimalProbes: [contextSetupTaskProbe],
    selectValues: collectTerminalResponses,
    verifies: {
      "tasks.item-function-call-output"(response) {
        // A call without a result may be a notice of the harness, which nothing refers to.
        const ids = getToolCalls(response)
          .filter((call) => hasResult(response, call))
          .map((call) => call.getField("call_id"))
          .filter((id) => id.string);
        const areIdsDistinct = new Set(ids.map((id) => id.string)).size === ids.length;
        expect(response.getField("output").pluckField("call_id")).toMeetCondition(
          areIdsDistinct,
          "one call_id for each function_call, by which its result is matched",
        );
      },
    },
  }),
];
