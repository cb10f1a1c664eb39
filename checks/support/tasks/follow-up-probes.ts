import {
  defineProbe,
  type Exchange,
  encodePath,
  type Feature,
  markOptional,
  runCombinedTask,
  Task,
  TIMEOUTS_MS,
} from "../index.ts";
import { modelSwitchTaskProbe } from "../sessions/terminal-task-probes.ts";

export const MAX_OUTPUT_TOKENS = 64;
/** At least twice MAX_OUTPUT_TOKENS, in any tokeniser. */
export const TEXT_OVER_TOKEN_LIMIT = Array.from({ length: 2 * MAX_OUTPUT_TOKENS }, (_, index) => index + 1).join(" ");

/** A background task with a low `max_output_tokens` and no `model`, in a session whose previous task set `model`. */
export const followUpTaskProbe = defineProbe({
  taskCount: 1,
  changes: { earlier: markOptional(modelSwitchTaskProbe) },
  async run(server, { earlier }) {
    const previousResponseId = earlier?.next.createExchange.ok ? earlier.next.getField("id").string : undefined;
    const features = {
      continuation: { previous_response_id: previousResponseId },
      background: { background: true },
      tokenLimited: { max_output_tokens: MAX_OUTPUT_TOKENS, steps: [{ do: "say", text: TEXT_OVER_TOKEN_LIMIT }] },
      nulls: { max_step: null, timeout_seconds: null },
      emptyReserved: { tools: [], include: [] },
    } satisfies Record<string, Feature>;
    const tasksByFeature = await runCombinedTask(server, features);
    const { background } = tasksByFeature;
    if (background.status !== "failed") return { ...tasksByFeature, previous: previousResponseId };
    const hasStatusChanged = (read: Exchange): boolean => read.getField("status").value !== "failed";
    const responseRead = await server.pollWithTimeout(
      TIMEOUTS_MS.failedStatusChange,
      encodePath`/v1/responses/${background.id}`,
      hasStatusChanged,
    );
    const applyLatestRead = (task: Task): Task =>
      task === background && responseRead.ok ? new Task(task.createExchange, responseRead) : task;
    const { continuation, tokenLimited, nulls, emptyReserved } = tasksByFeature;
    return {
      background,
      continuation: applyLatestRead(continuation),
      tokenLimited: applyLatestRead(tokenLimited),
      nulls,
      emptyReserved: applyLatestRead(emptyReserved),
      previous: previousResponseId,
    };
  },
});
