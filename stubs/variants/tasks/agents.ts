import { containsModelFault } from "../../../src/common/scripted-model.ts";
import {
  createFailedOutcome,
  createStatefulPatch,
  defineVariant,
  overrideMethod,
  overrideOptions,
  overrideTaskOutcome,
  patchServices,
  replyWithoutTools,
  rewriteReply,
} from "../../patches/index.ts";

export default [
  defineVariant(
    "instant-agent",
    overrideOptions({ taskMs: 0 }),
    overrideMethod("pace", "getSlowReplyMs", () => 0),
  ),
  defineVariant("very-slow-agent", overrideOptions({ taskMs: 25_000 })),
  defineVariant(
    "silent-agent",
    overrideMethod("agent", "runTurn", async () => ({ status: "completed" })),
  ),
  defineVariant(
    "agent-ignores-prompts",
    replyWithoutTools(() => "How can I help?"),
  ),
  defineVariant(
    "fixed-action-harness",
    patchServices(({ agent, output, pace }) => {
      agent.runTurn = async (task) => {
        await pace.delayStep(task);
        output.addToolResult(task, output.addToolCall(task, "choose", '{"action":"wait"}'), "");
        return { status: "incomplete", reason: "awaiting_observation" };
      };
    }),
  ),
  defineVariant(
    "provider-fails-on-other-models",
    overrideTaskOutcome((original, { turn, harness }) =>
      turn.model === harness.config.defaultModel
        ? original
        : createFailedOutcome("provider_error", "The provider is overloaded."),
    ),
  ),
  defineVariant(
    "agent-retries-model-faults",
    overrideMethod("agent", "handleModelFault", (original, task, fault, count) =>
      /^status(429|500)|cutStream/.test(fault) ? Promise.resolve(undefined) : original(task, fault, count),
    ),
  ),
  defineVariant(
    "retry-notice-joined-to-the-reply",
    overrideMethod("agent", "handleModelFault", async () => undefined),
    rewriteReply((text, task) => (containsModelFault(task.input.text) ? `Reconnecting... 1/5${text}` : text)),
  ),
  defineVariant(
    "notices-as-calls-without-results",
    createStatefulPatch(({ output }) =>
      overrideMethod("agent", "emitReasoning", async (original, task) => {
        await original(task);
        output.addToolCall(task, "error", '{"message":"No metadata for this model."}');
      }),
    ),
  ),
];
