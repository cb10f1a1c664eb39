/** Steps and assertions for an agent's memory tool calls. UHP specifies the tool names, but not their arguments. */

import { type CompletedToolCall, findCompletedToolCalls } from "../../src/traffic/tool-calls.ts";
import { expect, type Step, type Task, throwInconclusive } from "../support/index.ts";
import { TOOL_UNAVAILABLE_PATTERN } from "../support/tool-errors.ts";

const ACCESS_DENIED_PATTERN = /\b(memory_forbidden|memory_not_found|memories_not_attached)\b/;

export function buildTryToolStep(tool: string, json: object): Step {
  return { do: "tryTool", tool, arguments: JSON.stringify(json) };
}

export function isToolUnavailable({ resultText }: CompletedToolCall): boolean {
  return TOOL_UNAVAILABLE_PATTERN.test(resultText);
}

export function isAccessDenied({ resultText }: CompletedToolCall): boolean {
  return ACCESS_DENIED_PATTERN.test(resultText);
}

/** Whether every id in `call` is from the prompt. A server correctly rejects a miscopied or invented id. */
function usesOnlyPromptIds(call: CompletedToolCall, task: Task): boolean {
  const promptTokens = new Set(task.createExchange.requestJson.getField("input").string?.split(/["\\]/));
  const ids = [...call.arguments.matchAll(/"(?:memory|\w*id)":\s*"([^"]*)"/gi)];
  return ids.every(([, id = ""]) => promptTokens.has(id));
}

/** Whether the result is a record that has each of `texts`: the server then understood the call and reported its effect. */
export function returnsRecordWith({ resultText }: CompletedToolCall, ...texts: string[]): boolean {
  return ["written_by", ...texts].every((text) => resultText.includes(text));
}

/**
 * Fails only if the server rejected all `calls`, or if a result is a record with `effectTexts` that the API does not show.
 * Otherwise a missing effect is inconclusive: the agent may be why.
 */
export function expectToolCallServed(
  task: Task,
  tool: string,
  calls: CompletedToolCall[],
  hadEffect: boolean,
  effectTexts?: string[],
): void {
  const areAllCallsRejected =
    calls.length > 0 &&
    calls.every((call) => isToolUnavailable(call) || (isAccessDenied(call) && usesOnlyPromptIds(call, task)));
  const isEffectReported = effectTexts && calls.some((call) => returnsRecordWith(call, ...effectTexts));
  if (!hadEffect && !areAllCallsRejected && !isEffectReported) {
    throwInconclusive(
      `no ${tool} call had the requested effect. Use a harness and a model that follow the prompt`,
      task,
    );
  }
  expect(calls.at(-1)?.result ?? task).toMeetCondition(
    hadEffect,
    isEffectReported
      ? `a later read to show the change that ${tool} reported`
      : `${tool} to succeed for an agent with the required privilege`,
  );
}

/** Expects a result of `tool` to contain `token`, which is stored only in the memory. */
export function expectToolReturnsToken(task: Task, tool: string, argumentText: string, token: string): void {
  const calls = findCompletedToolCalls(task, tool, argumentText);
  expectToolCallServed(
    task,
    tool,
    calls,
    calls.some(({ resultText }) => resultText.includes(token)),
  );
}

/** For a tool with provider-specific input: any result passes, except "unknown tool" and access denied. */
export function expectToolAvailable(task: Task, tool: string): void {
  const calls = findCompletedToolCalls(task, tool);
  expectToolCallServed(
    task,
    tool,
    calls,
    calls.some((call) => !isToolUnavailable(call) && !isAccessDenied(call)),
  );
}
