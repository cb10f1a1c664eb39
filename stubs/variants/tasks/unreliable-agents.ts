/** Simulates the errors of real models, on a conformant server. */
import type { Action } from "../../../fixture/script/interpreter.ts";
import { parseSteps } from "../../../src/common/prompt.ts";
import {
  defineVariant,
  overrideMethod,
  replyWithoutTools,
  rewriteReply,
  type ServerPatch,
} from "../../patches/index.ts";
import type { Task } from "../../server/tasks/types.ts";

function rewriteActions(transform: (action: Action) => Action): ServerPatch {
  return overrideMethod("agent", "createScript", function* (original, task) {
    const script = original(task);
    for (let nextStep = script.next(); !nextStep.done;) nextStep = script.next(yield transform(nextStep.value));
  });
}

function getFallbackReplies(task: Task): string {
  const steps = parseSteps([...task.guidance, task.progress.prompt].join("\n"));
  return steps.flatMap((step) => ("otherwise" in step ? [step.otherwise] : [])).join("\n") || "No.";
}

function corruptTokens(text: string): string {
  return text.replaceAll(/\b(n[0-9a-f]{12}|hmem_\w+)\b/g, (token) => token.slice(0, -1));
}

function corruptContents(action: Action): Action {
  switch (action.do) {
    case "write":
      return { ...action, bytes: Buffer.concat([action.bytes.slice(1), Buffer.from("\n")]) };
    case "run":
      return { ...action, command: corruptTokens(action.command) };
    case "call":
      return { ...action, arguments: corruptTokens(action.arguments) };
    default:
      return action;
  }
}

function corruptPaths(action: Action): Action {
  switch (action.do) {
    case "write":
    case "read":
      return { ...action, path: action.path.replace(/[^/]*$/, "my-$&") };
    case "run":
      return { ...action, command: action.command.replaceAll(/\.(txt|bin)\b/g, ".text") };
    case "call":
      return { ...action, arguments: "{}" };
    default:
      return action;
  }
}

/** Every second tool call of a task fails without running, starting with the call at `firstIndex`. */
function failAlternateToolCalls(firstIndex: 0 | 1): ServerPatch {
  const callCounts = new WeakMap<Task, number>();
  return overrideMethod("tools", "callTool", async (original, task, call) => {
    const callIndex = callCounts.get(task) ?? 0;
    callCounts.set(task, callIndex + 1);
    return callIndex % 2 === firstIndex ? "Error: unable to start the process" : original(task, call);
  });
}

export default [
  defineVariant("even-tool-calls-fail", failAlternateToolCalls(0)),
  defineVariant("odd-tool-calls-fail", failAlternateToolCalls(1)),
  defineVariant(
    "agent-only-parrots",
    replyWithoutTools((task) => `You wrote:\n${task.progress.prompt}`),
  ),
  defineVariant(
    "agent-refuses-politely",
    replyWithoutTools(() => "I am sorry, but I was told nothing, and cannot help with that."),
  ),
  defineVariant(
    "agent-always-gives-the-fallback",
    rewriteReply((_, task) => getFallbackReplies(task)),
  ),
  defineVariant(
    "agent-gives-every-answer",
    rewriteReply((text, task) => `${getFallbackReplies(task)}\n${text}`),
  ),
  defineVariant(
    "agent-paraphrases",
    rewriteReply((text) => `Sure! I found ${corruptTokens(text).replaceAll("\n", ", then ")}. Anything else?`),
  ),
  defineVariant("agent-botches-contents", rewriteActions(corruptContents)),
  defineVariant("agent-botches-paths-and-arguments", rewriteActions(corruptPaths)),
  defineVariant(
    "agent-reads-from-a-guessed-directory",
    rewriteActions((action) => (action.do === "read" ? { ...action, path: `project/${action.path}` } : action)),
  ),
];
