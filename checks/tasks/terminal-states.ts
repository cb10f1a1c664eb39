import { removeWhitespace } from "../../src/common/scripted-model.ts";
import {
  CREATE_RESPONSE_ROUTE,
  collectResponseHistories,
  getStatus,
  READ_RESPONSE_ROUTE,
  type ResponseSnapshot,
} from "../../src/traffic/response-snapshots.ts";
import {
  defineCheck,
  defineTrafficProbe,
  type Exchange,
  encodePath,
  expect,
  getOutputText,
  hasTerminalStatus,
  type ObservedValue,
  type Probe,
  TERMINAL_STATUSES,
} from "../support/index.ts";
import { TEXT_DELTA } from "../support/streaming/output.ts";
import { timeLimitedTaskProbe } from "../support/tasks/budget-probes.ts";
import { followUpTaskProbe } from "../support/tasks/follow-up-probes.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";
import { isBeyondReadLag } from "../support/tasks/read-lag.ts";

/** Every exchange of the run, with a final GET of each response after all other probes have finished. */
const responseHistoriesProbe: Probe<readonly Exchange[]> = {
  ...defineTrafficProbe(blockingTaskProbe, followUpTaskProbe, timeLimitedTaskProbe),
  async run(server) {
    const pollFinalState = async (history: ResponseSnapshot[]): Promise<void> => {
      const [first] = history;
      if (first?.exchange.route !== CREATE_RESPONSE_ROUTE || first.exchange.request.credential !== "first") return;
      // The output of a stopped task may be stored slightly later than its status.
      const hasSettled = (read: Exchange): boolean =>
        read.ok && getStatus(read) === "in_progress"
          ? !history.some(isTerminal)
          : !wasStopped(read) || collectPartialOutput(history).every((text) => containsOutputText(read, text));
      await server.pollUntil(encodePath`/v1/responses/${first.id}`, hasSettled);
    };
    await Promise.all(collectResponseHistories(server.getExchanges()).map(pollFinalState));
    return server.getExchanges();
  },
};

function isTerminal({ response }: ResponseSnapshot): boolean {
  return TERMINAL_STATUSES.some((status) => status === getStatus(response));
}

/** Requests overlap, so a non-terminal status is a regression only if requested after the terminal one was received. */
function mustMatchTerminalStatus(terminalSnapshot: ResponseSnapshot, later: ResponseSnapshot): boolean {
  const wasRequestedAfter =
    later.exchange.route !== CREATE_RESPONSE_ROUTE && later.exchange.request.sentAt > terminalSnapshot.observedAt;
  return isTerminal(later) || later.exchange === terminalSnapshot.exchange || wasRequestedAfter;
}

/** Returns the text observed while the task was running, from stream deltas or GET requests. */
function collectPartialOutput(history: ResponseSnapshot[]): string[] {
  const streamedTextById = new Map<unknown, string>();
  for (const event of history[0]?.exchange.events.filter(({ type }) => type === TEXT_DELTA) ?? []) {
    const item = event.getField("item_id").value ?? event.getField("output_index").value;
    streamedTextById.set(item, (streamedTextById.get(item) ?? "") + (event.getField("delta").string ?? ""));
  }
  const polledLines = history
    .filter(({ response }) => !hasTerminalStatus(response))
    .flatMap(({ response }) => getOutputText(response).split("\n"));
  return [...streamedTextById.values(), ...polledLines].filter(removeWhitespace);
}

function wasStopped(response: ObservedValue): boolean {
  return hasTerminalStatus(response) && getStatus(response) !== "completed";
}

function containsOutputText(response: ObservedValue, text: string): boolean {
  return removeWhitespace(getOutputText(response)).includes(removeWhitespace(text));
}

export default [
  defineCheck({
    id: "T-135",
    title: "A terminal status never changes, and a stopped response keeps the output that it had produced",
    uses: { exchanges: responseHistoriesProbe },
    verifies: {
      "lifecycle.terminal-is-final"({ exchanges }) {
        for (const history of collectResponseHistories(exchanges)) {
          const [terminalSnapshot, ...later] = history.slice(Math.max(history.findIndex(isTerminal), 0));
          if (!terminalSnapshot || !isTerminal(terminalSnapshot)) continue;
          // A replica may lag until its first read that shows the end, but not after it.
          const caughtUpIndex = [terminalSnapshot, ...later].findIndex(
            (snapshot) => snapshot.exchange.route === READ_RESPONSE_ROUTE && isTerminal(snapshot),
          );
          const caughtUp = [terminalSnapshot, ...later][caughtUpIndex];
          const wasLagging = (snapshot: ResponseSnapshot, index: number): boolean =>
            !isTerminal(snapshot) &&
            snapshot.exchange.route === READ_RESPONSE_ROUTE &&
            (caughtUp
              ? index + 1 < caughtUpIndex || snapshot.exchange.request.sentAt < caughtUp.observedAt
              : !isBeyondReadLag(snapshot.exchange, terminalSnapshot.observedAt));
          for (const [index, snapshot] of later.entries())
            if (mustMatchTerminalStatus(terminalSnapshot, snapshot) && !wasLagging(snapshot, index))
              expect(snapshot.response).atField("status").toEqualSameField(terminalSnapshot.response);
        }
      },
      "lifecycle.terminal-keeps-output"({ exchanges }) {
        for (const history of collectResponseHistories(exchanges)) {
          const lastSnapshot = history.at(-1);
          const endedAt = history.find(isTerminal)?.observedAt ?? 0;
          // A cancel request may return before the output is collected, and a read may lag.
          if (lastSnapshot?.exchange.route !== READ_RESPONSE_ROUTE && !lastSnapshot?.exchange.stream) continue;
          for (const text of wasStopped(lastSnapshot.response) ? collectPartialOutput(history) : []) {
            const isTextRetained = containsOutputText(lastSnapshot.response, text);
            const mayLag = lastSnapshot.exchange.stream
              ? getStatus(lastSnapshot.response) === "cancelled"
              : !isBeyondReadLag(lastSnapshot.exchange, endedAt);
            if (!isTextRetained && mayLag) continue;
            expect(lastSnapshot.response)
              .atField("output")
              .toMeetCondition(isTextRetained, `the previously observed output ${JSON.stringify(text)}`);
          }
        }
      },
    },
  }),
];
