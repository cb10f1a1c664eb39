import { defineCheck, expect, type ObservedValue, skipAssertion } from "../support/index.ts";
import { contextSetupTaskProbe } from "../support/sessions/conversation-context-probes.ts";
import { SPLIT_CHARACTER_PATTERN } from "../support/streaming/boundary-output.ts";
import { TEXT_DELTA } from "../support/streaming/output.ts";
import { filterEventsByType } from "../support/streaming/streams.ts";

function hasSplitCharacter({ value }: ObservedValue): boolean {
  return SPLIT_CHARACTER_PATTERN.test(JSON.stringify(value ?? ""));
}

function expectNoSplitCharacter(text: ObservedValue): void {
  expect(text).toMeetCondition(
    !hasSplitCharacter(text),
    "intact multi-byte characters",
    "U+FFFD, as when each chunk is decoded alone",
  );
}

export default [
  defineCheck({
    id: "S-420",
    title: "Several KiB of multi-byte text arrive intact in a tool result and in the streamed reply",
    uses: { contextSetup: contextSetupTaskProbe },
    verifies: {
      "tasks.item-function-call-output"({ contextSetup: { task } }) {
        const output = task.getField("output");
        const results = output.filterItems("type", "function_call_output");
        if (results.length === 0 || output.filterItems("type", "function_call").some(hasSplitCharacter))
          return skipAssertion("the output has no tool result, or the agent's command already had U+FFFD");
        for (const result of results) expectNoSplitCharacter(result.getField("output"));
      },
      "architecture.text-well-formed"({ contextSetup: { task } }) {
        expectNoSplitCharacter(task.deriveValue("reply", task.outputText));
        for (const delta of filterEventsByType(task, TEXT_DELTA).map((event) => event.getField("delta")))
          expect(delta).toMeetCondition(
            delta.string?.isWellFormed() !== false,
            "whole characters",
            "half of a surrogate pair",
          );
      },
    },
  }),
];
