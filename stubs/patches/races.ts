import { sleep } from "../../src/common/clock.ts";
import type { Session } from "../server/sessions/types.ts";
import type { Task } from "../server/tasks/types.ts";
import { createStatefulPatch, interceptRequest, overrideMethod } from "./middleware.ts";
import type { Json } from "./mutations.ts";
import type { ServerPatch } from "./patch-set.ts";
import { RESPONSE_ROUTES } from "./routes.ts";

const WRITE_DELAY_MS = 5;
const STORE_DELAY_MS = 300;

/** A continuation whose body matches `predicate` is admitted on the state that its session had a moment earlier. */
export function admitOnStaleSession(predicate: (body: Json) => unknown): ServerPatch {
  return createStatefulPatch(() => {
    const idleStates = new Map<string, Pick<Session, "question">[]>();
    return [
      interceptRequest(RESPONSE_ROUTES.create, async ({ request, call: { body }, next, services, clock }) => {
        const session = services.responses.byId.get(body?.previous_response_id)?.session;
        if (!session || session.running || !predicate(body)) return next(request);
        const state = { question: session.question };
        await sleep(clock, WRITE_DELAY_MS);
        idleStates.getOrInsert(session.id, []).push(state);
        return next(request);
      }),
      overrideMethod("tasks", "admitTask", (original, task) => {
        const state = idleStates.get(task.session.id)?.shift();
        if (state) Object.assign(task.session, state, { running: undefined });
        original(task);
      }),
    ];
  });
}

/** The response of a task that matches `predicate` is missing for a moment after the task has reported its end. */
export function delayStoring(predicate: (task: Task) => unknown): ServerPatch {
  return createStatefulPatch(({ responses }, clock) =>
    overrideMethod("runner", "recordOutcome", (original, task, outcome) => {
      original(task, outcome);
      if (!predicate(task) || !responses.byId.delete(task.turn.id)) return;
      clock.schedule(STORE_DELAY_MS, () => task.session.turns.includes(task.turn) && responses.addTurn(task.turn));
    }),
  );
}
