import { getFileCitations } from "../../src/traffic/citations.ts";
import { getToolCalls } from "../../src/traffic/tool-calls.ts";
import {
  defineCheck,
  expect,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
  type Task,
  TIMEOUTS_MS,
  throwInconclusive,
} from "../support/index.ts";
import {
  firstTurnsProbe,
  sessionDetailProbe,
  stoppedTurnsProbe,
  twoTurnsProbe,
  unknownSessionProbe,
} from "../support/sessions/inspection-probes.ts";
import { expectTurnIds, expectTurnStatuses } from "../support/sessions/listing-assertions.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";

const TIME_TOLERANCE_SECONDS = TIMEOUTS_MS.turnTimeSkew / 1000;

/** Pairs each task with its turn, omitting tasks that have none. */
function pairTurnsWithTasks({
  exchange,
  tasks,
}: {
  exchange: ObservedValue;
  tasks: Task[];
}): [turn: ObservedValue, task: Task][] {
  return tasks.flatMap((task) =>
    exchange
      .getField("turns")
      .filterItems("id", task.id)
      .map((turn): [ObservedValue, Task] => [turn, task]),
  );
}

function expectTimeNearCreation(task: Task, time: ObservedValue): void {
  const createdAt = task.getField("created_at").number;
  expect(time).toHaveType("integer");
  if (createdAt && time.number)
    expect(time).toBeBetween(createdAt - TIME_TOLERANCE_SECONDS, createdAt + TIME_TOLERANCE_SECONDS);
  else skipAssertion("the timestamp or the created_at of the task is absent");
}

export default [
  defineCheck({
    id: "X-03",
    title: "GET /v1/sessions/{id} returns 200",
    uses: { session: sessionDetailProbe },
    verifies: { "sessions.get": ({ session }) => expect(session).toHaveStatus(200) },
  }),
  defineCheck({
    id: "X-04",
    title: "GET /v1/sessions/{id}/turns returns turns that each have an id and a status",
    uses: { exchange: firstTurnsProbe },
    verifies: {
      "sessions.turns"({ exchange }) {
        expect(exchange).toHaveStatus(200).atField("turns").toHaveType("array");
        const turns = exchange.getField("turns").getItems();
        for (const turn of turns)
          if (turn.getField("id").string && turn.getField("status").string) expect(turn).toMatchSchema("TurnItem");
          else skipAssertion("the turn lacks id or status");
        if (turns.length === 0)
          throwInconclusive(
            "GET /v1/sessions/{id}/turns returned an empty array. Make the server return a turn for each task",
            exchange,
          );
      },
      "sessions.turn-id": ({ exchange }) => expectTurnIds(exchange),
      "sessions.turn-status": ({ exchange }) =>
        exchange
          .getField("turns")
          .getItems()
          .map((turn) => expect(turn).atField("status").toBeNonEmpty()),
    },
  }),
  defineCheck({
    id: "X-106",
    title:
      "GET /v1/sessions/{id} returns the requested session object, and an unknown id returns 404 session_not_found",
    uses: {
      task: blockingTaskProbe,
      session: sessionDetailProbe,
      turns: firstTurnsProbe,
      unknown: unknownSessionProbe,
    },
    verifies: {
      "sessions.get": ({ task, session }) =>
        expect(requireSuccess(session, "sessions.get")).atField("id").toEqual(task.sessionId),
      "sessions.session-object"({ session }) {
        if (session.getField("id").isPresent) expect(session).toMatchSchema("Session");
        else skipAssertion("the session has no id field");
      },
      "architecture.session-object-field": ({ session }) =>
        expect(requireSuccess(session, "sessions.get")).atField("object").toEqual("session"),
      "sessions.get-not-found"({ session, unknown }) {
        requireSuccess(session, "sessions.get");
        expect(unknown.detail).toHaveError(404, "session_not_found");
      },
      "sessions.turns-not-found"({ turns, unknown }) {
        requireSuccess(turns, "sessions.turns");
        expect(unknown.turns).toHaveError(404, "session_not_found");
      },
    },
  }),
  defineCheck({
    id: "X-107",
    title: "A session has one turn per task, in order, with the id and status of the task's response",
    uses: { history: twoTurnsProbe },
    verifies: {
      "sessions.turns": ({ history: { exchange, tasks } }) =>
        expect(exchange.deriveValue("number of turns", exchange.getField("turns").getItems().length)).toEqual(
          tasks.length,
        ),
      "sessions.turn-id"({ history: { exchange, tasks } }) {
        for (const turn of exchange.getField("turns").getItems())
          expect(turn)
            .atField("id")
            .toBeOneOf(...tasks.map((task) => task.id));
      },
      "sessions.turns-ordered"({ history }) {
        const { exchange, tasks } = history;
        const isComplete = [pairTurnsWithTasks(history), exchange.getField("turns").getItems()].every(
          ({ length }) => length === tasks.length,
        );
        if (isComplete) expect(exchange.getField("turns").pluckField("id")).toEqual(tasks.map((task) => task.id));
        else skipAssertion("the session does not have exactly one turn for each task");
      },
      "sessions.turn-status"({ history }) {
        expectTurnStatuses(history.whileRunning);
        for (const [turn, task] of pairTurnsWithTasks(history)) expect(turn).atField("status").toEqualSameField(task);
      },
    },
  }),
  defineCheck({
    id: "X-108",
    title:
      "Each turn in GET /v1/sessions/{id}/turns contains the task's user input, assistant reply, tool calls and files",
    uses: { history: twoTurnsProbe },
    verifies: {
      "sessions.turn-user": ({ history }, { runTag }) =>
        pairTurnsWithTasks(history).map(([turn]) => expect(turn).atField("user").toContain(runTag)),
      "sessions.turn-assistant"({ history }) {
        for (const [turn, { outputText }] of pairTurnsWithTasks(history)) {
          const lastLine = outputText.trim().split("\n").at(-1);
          if (lastLine) expect(turn).atField("assistant").toContain(lastLine);
          else skipAssertion("the task has no output text");
        }
      },
      "sessions.turn-tools"({ history }) {
        for (const [turn, task] of pairTurnsWithTasks(history)) {
          if (getToolCalls(task).length > 0) expect(turn).atField("tools").toBeNonEmpty("array");
          else skipAssertion("the task made no tool calls");
        }
      },
      "sessions.turn-files"({ history }) {
        for (const [turn, task] of pairTurnsWithTasks(history))
          if (getFileCitations(task).length > 0) expect(turn).atField("files").toBeNonEmpty("array");
          else skipAssertion("the task has no file citations");
      },
    },
  }),
  defineCheck({
    id: "X-109",
    title: "Each turn in GET /v1/sessions/{id}/turns has created_at, and also completed_at once it has ended",
    uses: { history: twoTurnsProbe },
    verifies: {
      "sessions.turn-created-at": ({ history }) =>
        pairTurnsWithTasks(history).map(([turn, task]) => expectTimeNearCreation(task, turn.getField("created_at"))),
      "sessions.turn-completed-at"({ history }) {
        for (const [turn, task] of pairTurnsWithTasks(history))
          if (turn.getField("completed_at").value !== null) expectTimeNearCreation(task, turn.getField("completed_at"));
          else skipAssertion("completed_at is null");
      },
      "sessions.turn-completed-at-running"({ history }) {
        for (const turn of history.whileRunning.getField("turns").filterItems("status", "in_progress"))
          expect(turn).atField("completed_at").toBeEmptyOrAbsent();
      },
    },
  }),
  defineCheck({
    id: "X-115",
    title: "A cancelled or timed-out task has a turn with the status of its response",
    uses: { history: twoTurnsProbe, stopped: stoppedTurnsProbe },
    verifies: {
      "sessions.turns"({ history, stopped }) {
        if (pairTurnsWithTasks(history).length < history.tasks.length)
          throwInconclusive(
            "GET /v1/sessions/{id}/turns also omits completed tasks. Make the server list a turn for each completed task first",
            history.exchange,
          );
        for (const { exchange, task } of stopped)
          expect(exchange.getField("turns").pluckField("id")).toContain(task.id);
      },
      "sessions.turn-status"({ stopped }) {
        for (const { exchange, task } of stopped)
          for (const turn of exchange.getField("turns").filterItems("id", task.id))
            expect(turn).atField("status").toEqualSameField(task);
      },
    },
  }),
];
