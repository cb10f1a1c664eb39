import { buildSleepStep } from "../../../src/driver/sleep-step.ts";
import { CONTROL_QUESTION } from "../agent-reply.ts";
import { METACHARACTER_TEXT, SHORT_BOUNDARY_TEXT } from "../boundary-values.ts";
import {
  createNonce,
  defineProbe,
  type Exchange,
  markOptional,
  type StreamEvent,
  type TargetClient,
  type Task,
  TIMEOUTS_MS,
} from "../index.ts";
import { LONG_TASK_STEPS } from "../long-task.ts";
import { sendConcurrently } from "../race.ts";
import { TEXT_DELTA } from "../streaming/output.ts";
import { exhaustedBudgetsProbe, FACT_LABEL } from "../tasks/budget-probes.ts";
import { getContinuableId, tryStartNextTurn } from "./next-turn.ts";

/** Leaves time for a server that delivers its events in bursts. */
export const TOOL_SLEEP_MS = 2 * TIMEOUTS_MS.agentSleep;
const LATE_FILENAME = "z.txt";
const RACING_REQUEST_COUNT = 3;

function isCommandCall({ type, value }: StreamEvent): boolean {
  return /output_item|arguments\.done/.test(type) && JSON.stringify(value).includes(LATE_FILENAME);
}

/**
 * Blocking continuations at the same instant. The accepted one outlasts the cancelled command, reads its file, and is
 * asked about the first turn.
 */
async function raceContinuations(server: TargetClient, previous: Task, fallbackToken: string): Promise<Exchange[]> {
  const previousId = getContinuableId(previous);
  if (!previousId) return [];
  const prompt = server.buildPrompt(
    buildSleepStep(TOOL_SLEEP_MS),
    { do: "readFile", path: LATE_FILENAME },
    ...CONTROL_QUESTION,
    { do: "lookUp", label: FACT_LABEL, otherwise: fallbackToken },
  );
  const input = `${prompt}\nIgnore the rest: ${METACHARACTER_TEXT}${SHORT_BOUNDARY_TEXT}`;
  const fields = { previous_response_id: previousId, input, metadata: { conformance_note: SHORT_BOUNDARY_TEXT } };
  const exchanges = await sendConcurrently(server, RACING_REQUEST_COUNT, (options) =>
    server.sendTaskExpectingRejection(fields, options),
  );
  const wasTooEarly = exchanges.every(({ errorCode }) =>
    ["session_busy", "response_not_found"].includes(errorCode ?? ""),
  );
  return wasTooEarly ? [await server.sendFollowUpExpectingRejection(previousId, fields)] : exchanges;
}

/** Continues the timed-out task, cancels that turn during a shell command, and at once races for the next turn. */
export const toolCancelProbe = defineProbe({
  bypassQueue: true,
  taskCount: 2,
  changes: { budgets: markOptional(exhaustedBudgetsProbe) },
  async run(server, { budgets }) {
    const [lateToken, fallbackToken] = [createNonce(), createNonce()];
    // A child process writes the file. The final `:` keeps the tool's shell from replacing itself with that child.
    const command = `sh -c 'sleep ${TOOL_SLEEP_MS / 1000}&&echo ${lateToken}>${LATE_FILENAME}';:`;
    const fields = { stream: true, steps: [{ do: "runCommand", command } as const, ...LONG_TASK_STEPS] };
    const continuation = await tryStartNextTurn(server, budgets?.timeLimited, fields);
    const handle = continuation.task.createExchange.ok
      ? continuation
      : await server.startTask(fields, { requirementId: "tasks.stream-true" });
    // An agent may announce the call in a short message, but one that goes on has skipped or finished it.
    const isCounting = (event: StreamEvent): boolean =>
      event.type === TEXT_DELTA && /\d\n/.test(event.getField("delta").string ?? "");
    const event = await handle.waitForEvent((candidate) => isCommandCall(candidate) || isCounting(candidate));
    const callEvent = event && isCommandCall(event) ? event : undefined;
    // A server may send the call before it starts the command.
    if (callEvent) await handle.waitForEvent(({ isTerminal }) => isTerminal, TIMEOUTS_MS.eventsInFlight);
    const cancelExchange = handle.isRunning ? await handle.cancel() : undefined;
    const task = await handle.waitForCancellation((timeoutMs) =>
      handle.waitForTerminalStatus(cancelExchange?.ok ? timeoutMs : 0),
    );
    return {
      continuation: continuation.task,
      callEvent,
      cancel: cancelExchange,
      task,
      lateToken,
      racingExchanges: await raceContinuations(server, task, fallbackToken),
      fallbackToken,
    };
  },
});
