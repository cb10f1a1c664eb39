/** Extracts tool calls and tool results from a response's `output`. */
import { parseJson } from "../common/json.ts";
import type { ObservedValue } from "./observed-value.ts";

export function getToolCalls(response: ObservedValue): ObservedValue[] {
  return response.getField("output").filterItems("type", "function_call");
}

export function getToolResults(response: ObservedValue): ObservedValue[] {
  return response.getField("output").filterItems("type", "function_call_output");
}

/** Calls that share a `call_id` are paired with its results in order, so that none gets the result of another. */
export function getCallResults(response: ObservedValue, call: ObservedValue): ObservedValue[] {
  const hasCallId = (item: ObservedValue): boolean => item.getField("call_id").value === call.getField("call_id").value;
  const [calls, results] = [getToolCalls(response).filter(hasCallId), getToolResults(response).filter(hasCallId)];
  if (calls.length <= 1) return results;
  const callIndex = calls.findIndex(({ value }) => value === call.value);
  return results.filter((_, index) => index === callIndex);
}

export function hasResult(response: ObservedValue, call: ObservedValue): boolean {
  return getCallResults(response, call).length > 0;
}

/** A call's arguments as normalized JSON, or unchanged if they are not JSON. */
export function getCallArguments(call: ObservedValue): string {
  const rawArguments = call.getField("arguments").string ?? "";
  return JSON.stringify(parseJson(rawArguments)) ?? rawArguments;
}

/** The tool calls whose arguments contain `text`. */
export function findCallsContaining(task: ObservedValue, text: string): ObservedValue[] {
  return getToolCalls(task).filter((call) => getCallArguments(call).includes(text));
}

/** The tool results that contain `text`. */
export function findResultsContaining(task: ObservedValue, text: string): ObservedValue[] {
  return getToolResults(task).filter((result) => result.getField("output").string?.includes(text));
}

export function hasOutputText(task: ObservedValue & { outputText: string }, text: string): boolean {
  return task.outputText.includes(text) || findResultsContaining(task, text).length > 0;
}

/** The number of call-and-result rounds among `calls`. Parallel calls count as one round. */
export function countToolRounds(task: ObservedValue, calls: ObservedValue[]): number {
  const ids = new Set(calls.flatMap((call) => call.getField("call_id").string ?? []));
  const items = task.getField("output").getItems();
  const types = items
    .filter((item) => ids.has(item.getField("call_id").string ?? ""))
    .map((item) => item.getField("type").value);
  return types.filter((type, index) => type === "function_call" && types[index + 1] === "function_call_output").length;
}

/** A tool call, with one result of it. */
export interface CompletedToolCall {
  arguments: string;
  result: ObservedValue;
  /** The result, as text. */
  resultText: string;
}

/** The calls of `tool`, under any name prefix, that have a result and whose arguments contain `argumentSubstring`. */
export function findCompletedToolCalls(task: ObservedValue, tool: string, argumentSubstring = ""): CompletedToolCall[] {
  return getToolCalls(task).flatMap((call) => {
    const rawArguments = call.getField("arguments").string ?? "";
    if (!call.getField("name").string?.endsWith(tool) || !rawArguments.includes(argumentSubstring)) return [];
    return getCallResults(task, call)
      .map((resultItem) => resultItem.getField("output"))
      .map((result) => ({
        arguments: rawArguments,
        result,
        resultText: result.string ?? JSON.stringify(result.value ?? ""),
      }));
  });
}
