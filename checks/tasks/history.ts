import { reportsMissingValue } from "../support/agent-reply.ts";
import {
  defineCheck,
  type Exchange,
  expect,
  type ObservedValue,
  requireCompletedTask,
  requireSuccess,
  skipAssertion,
  type Task,
  TIMEOUTS_MS,
  throwInconclusive,
} from "../support/index.ts";
import { getImportedTurns, getTurns, requireTurnNumber } from "../support/sessions/transcript.ts";
import {
  continuedHistoryProbe,
  importedHistoryProbe,
  LONG_HISTORY,
  LONG_HISTORY_PAIR_COUNT,
  MESSAGE_PREFIXES,
} from "../support/tasks/history-probes.ts";
import { longHistoryProbe } from "../support/tasks/request-probes.ts";

const TOLERANCE_SECONDS = TIMEOUTS_MS.importTimeSkew / 1000;

/** How messages are grouped into turns is unspecified, and turn text is optional. If present, it must be complete. */
function expectEveryMessage(transcript: Exchange, pairCount: number): void {
  for (const [role, marker] of Object.entries(MESSAGE_PREFIXES)) {
    const text = getImportedTurns(transcript)
      .map((turn) => turn.getField(role).string ?? "")
      .join("");
    if (!text) {
      skipAssertion("the imported turns have no text");
      continue;
    }
    const numbers = [...text.matchAll(new RegExp(`${marker} (\\d+)`, "g"))].map(([, number]) => Number(number));
    const expectedNumbers = Array.from({ length: pairCount }, (_, index) => index + 1);
    expect(transcript.getField("turns").deriveValue(`numbers of the imported ${role} messages`, numbers)).toEqual(
      expectedNumbers,
    );
  }
}

function requireTaskTurn({ task, transcript }: { task: Task; transcript: Exchange | undefined }): ObservedValue {
  return (transcript ?? task).getField("turns").getField(requireTurnNumber(task, transcript) - 1);
}

export default [
  defineCheck({
    id: "T-201",
    title:
      "POST /v1/responses accepts earlier conversation messages in the `input` array, as strings, as content parts or with files",
    uses: { history: importedHistoryProbe },
    verifies: {
      "tasks.history-assistant-content": ({ history: { featureExchanges } }) => {
        if (featureExchanges.parts) expect(featureExchanges.parts).toHaveSuccessStatus();
        else skipAssertion("no history with content parts was sent");
      },
      "tasks.history-files": ({ history: { featureExchanges } }) => {
        if (featureExchanges.file) expect(featureExchanges.file).toHaveSuccessStatus();
        else skipAssertion("no history with a file was sent");
      },
    },
  }),
  defineCheck({
    id: "T-202",
    title: "POST /v1/responses passes earlier conversation messages in the `input` array to the harness",
    uses: { history: importedHistoryProbe },
    verifies: {
      "tasks.history-given-to-harness"({ history: { task, historyToken, fallbackToken } }) {
        if (
          !requireCompletedTask(task).outputText.includes(historyToken) &&
          !reportsMissingValue(task, fallbackToken)
        ) {
          throwInconclusive(
            "the agent neither returned the token from the history nor reported it missing. Select another model with --model",
            task,
          );
        }
        expect(task.deriveValue("reply", task.outputText)).toContain(historyToken);
      },
    },
  }),
  defineCheck({
    id: "T-203",
    title:
      "Earlier messages in the `input` array become the session's first turns, and the last user message becomes the task's turn",
    uses: { history: importedHistoryProbe },
    verifies: {
      "tasks.history-kept-as-turns"({ history }) {
        const { transcript } = history;
        if (!transcript) return skipAssertion("the transcript was not read");
        const [taskTurn, turns] = [requireTaskTurn(history), transcript.getField("turns")];
        expect(turns.pluckField("id")).toMeetCondition(
          turns.getItems().length > 1,
          "the earlier messages as turns before the task's",
        );
        expect(turns.getField(turns.getItems().length - 1))
          .atField("id")
          .toEqualSameField(taskTurn);
        for (const turn of turns.getItems().slice(0, -1)) expect(turn).atField("imported").toEqual(true);
        expectEveryMessage(transcript, history.pairCount);
      },
      "sessions.turn-assistant"({ history }) {
        const importedTurns = getImportedTurns(history.transcript);
        if (importedTurns.length === 0 || !requireTaskTurn(history).getField("assistant").string)
          return skipAssertion("no turn was imported, or the task's turn has no assistant text");
        expect((history.transcript ?? history.task).getField("turns")).toContainTextDeep(
          `${MESSAGE_PREFIXES.assistant} 1.`,
        );
      },
      "tasks.history-last-user-is-task"({ history }) {
        const userText = requireTaskTurn(history).getField("user");
        if (userText.string)
          expect(userText)
            .toContain(history.fallbackToken)
            .notToContain(history.historyToken)
            .notToContain(`${MESSAGE_PREFIXES.user} 1`);
        else skipAssertion("the turn has no user text");
      },
      "tasks.history-turns-completed"({ history }) {
        for (const turn of getImportedTurns(history.transcript)) expect(turn).atField("status").toEqual("completed");
      },
    },
  }),
  defineCheck({
    id: "T-204",
    title:
      "Only turns created from earlier messages in the `input` array have `imported: true`, and their timestamps are the time of the import",
    uses: { history: importedHistoryProbe },
    verifies: {
      "sessions.turn-imported-false": ({ history }) =>
        expect(requireTaskTurn(history).getField("imported")).toSatisfy("false or absent", (value) => !value),
      "sessions.turn-imported-times"({ history: { task, transcript } }) {
        const createdAt = task.getField("created_at").number;
        if (createdAt === undefined) return skipAssertion("the task has no created_at");
        const toleranceSeconds =
          Math.ceil((task.createExchange.endedAt - task.createExchange.request.sentAt) / 1000) + TOLERANCE_SECONDS;
        for (const turn of getImportedTurns(transcript).filter((turn) => turn.getField("id").value !== task.id)) {
          const startedAt = turn.getField("created_at").number;
          if (startedAt === undefined) {
            skipAssertion("the imported turn has no created_at");
            continue;
          }
          expect(turn.getField("created_at")).toBeBetween(createdAt - toleranceSeconds, createdAt + toleranceSeconds);
          const completedAt = turn.getField("completed_at");
          if (completedAt.isPresent && completedAt.value !== null)
            expect(completedAt).toBeBetween(startedAt, startedAt + TOLERANCE_SECONDS);
          else skipAssertion("completed_at is absent or null");
        }
      },
    },
  }),
  defineCheck({
    id: "T-205",
    title: "System and developer messages in input act as instructions and are not stored as turns",
    uses: { history: importedHistoryProbe },
    verifies: {
      "tasks.history-system-messages"({ history: { task, featureExchanges, instructionMessages, transcript } }) {
        if (featureExchanges.instructionMessages)
          requireSuccess(featureExchanges.instructionMessages, "tasks.history-system-messages");
        const texts = [
          ...getTurns(transcript).map((turn) => turn.getField("user")),
          ...getImportedTurns(transcript).map((turn) => turn.getField("assistant")),
        ];
        for (const { token } of instructionMessages)
          for (const text of texts) if (text.string) expect(text).notToContain(token);
        const output = task.getField("output");
        for (const { name, fallbackToken } of instructionMessages) {
          const followedInstruction = JSON.stringify(output.value ?? []).includes(name);
          if (!followedInstruction && !reportsMissingValue(task, fallbackToken)) {
            throwInconclusive(
              `the agent did not write ${name} as instructed. Use a model that follows its prompt`,
              task,
            );
          }
          expect(output).toMeetCondition(
            followedInstruction,
            `the agent to receive the system or developer message that names ${name}`,
            "a reply that it received no such message",
          );
        }
      },
    },
  }),
  defineCheck({
    id: "T-206",
    title: "A task with previous_response_id does not import earlier messages as turns",
    uses: { history: importedHistoryProbe, next: continuedHistoryProbe },
    verifies: {
      "tasks.history-not-on-continuation"({ history, next }) {
        requireTaskTurn(next);
        const previousTurnIds = getTurns(history.transcript).map((turn) => turn.getField("id").value);
        if (next.transcript && next.task.sessionId === history.task.sessionId) {
          expect(next.transcript.getField("turns").pluckField("id")).toHaveSameMembers([
            ...previousTurnIds,
            next.task.id,
          ]);
        } else skipAssertion("the transcript was not read, or the continuation has another session_id");
      },
    },
  }),
  defineCheck({
    id: "T-207",
    title: "POST /v1/responses accepts a long message history in `input`, and either imports all of it or none of it",
    uses: { long: longHistoryProbe },
    verifies: {
      "tasks.history-over-bound-not-refused": ({ long }) => expect(long.task.createExchange).toHaveSuccessStatus(),
      "tasks.history-over-bound-imports-none"({ long: { transcript } }) {
        if (!transcript) return skipAssertion("the transcript was not read");
        if (getImportedTurns(transcript).length > 0) expectEveryMessage(transcript, LONG_HISTORY_PAIR_COUNT);
        else expect(transcript.getField("turns").pluckField("imported")).notToContain(true);
      },
      "tasks.history-kept-as-turns"({ long: { transcript } }) {
        const reply = getImportedTurns(transcript)
          .map((turn) => turn.getField("assistant"))
          .find(({ string }) => string?.startsWith(`${MESSAGE_PREFIXES.assistant} 1.`));
        if (reply) expect(reply).toContain(LONG_HISTORY.reply);
        else skipAssertion("no imported turn has the first reply");
      },
      "tasks.history-given-to-harness"({ long: { task, transcript } }) {
        const { token, fallbackToken } = LONG_HISTORY;
        const hasAnswer = task.outputText.includes(token) || reportsMissingValue(task, fallbackToken);
        if (getImportedTurns(transcript).length === 0 || !hasAnswer)
          return skipAssertion("the history was not imported, or the agent did not answer the question about it");
        expect(task.deriveValue("reply", task.outputText)).toContain(token);
      },
    },
  }),
];
