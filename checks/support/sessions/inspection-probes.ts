import { laterFilesProbe, writtenFilesProbe } from "../files/probes.ts";
import { harnessTimeoutProbe } from "../harnesses/task-probes.ts";
import {
  createUnknownId,
  defineProbe,
  type Exchange,
  encodePath,
  hasTerminalStatus,
  markOptional,
  requireSuccess,
  type TargetClient,
  type Task,
} from "../index.ts";
import { cancelledStreamProbe } from "../sessions/running-probes.ts";
import { blockingTaskProbe } from "../tasks/probes.ts";

/** Polls the turns of the task's session until they show the task's final status. */
async function pollSessionTurns(server: TargetClient, task: Task): Promise<Exchange> {
  const exchange = await server.pollUntil(
    encodePath`/v1/sessions/${task.sessionId}/turns`,
    (page) => !page.ok || page.getField("turns").findItem("id", task.id).getField("status").value === task.status,
  );
  return requireSuccess(exchange, "sessions.turns");
}

export const sessionDetailProbe = defineProbe({
  reads: { task: blockingTaskProbe },
  run: (server, { task }) => server.get(encodePath`/v1/sessions/${task.sessionId}`),
});

export const firstTurnsProbe = defineProbe({
  reads: { task: blockingTaskProbe },
  run: (server, { task }) =>
    server.pollUntil(
      encodePath`/v1/sessions/${task.sessionId}/turns`,
      (page) => !page.ok || page.getField("turns").getItems().some(hasTerminalStatus),
    ),
});

/** The turns of a session with two tasks, both of which have ended. */
export const twoTurnsProbe = defineProbe({
  reads: { first: writtenFilesProbe, later: laterFilesProbe },
  async run(server, { first, later }) {
    const turns = await pollSessionTurns(server, later.task);
    return { exchange: turns, tasks: [first.task, later.task], whileRunning: later.turnsWhileRunning };
  },
});

/** The turns of a cancelled task and of a timed-out task. */
export const stoppedTurnsProbe = defineProbe({
  reads: { cancelled: cancelledStreamProbe, limited: markOptional(harnessTimeoutProbe) },
  run(server, { cancelled, limited }) {
    const tasks = [cancelled.task, ...(limited ? [limited.task] : [])].filter(hasTerminalStatus);
    return Promise.all(tasks.map(async (task) => ({ task, exchange: await pollSessionTurns(server, task) })));
  },
});

export const unknownSessionProbe = defineProbe({
  async run(server) {
    const session = encodePath`/v1/sessions/${createUnknownId("hsess")}`;
    return { detail: await server.get(session), turns: await server.get(`${session}/turns`) };
  },
});
