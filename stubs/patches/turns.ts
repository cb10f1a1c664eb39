import type { Turn } from "../server/sessions/types.ts";
import { createStatefulPatch, overrideMethod, patchServices } from "./middleware.ts";
import type { ServerPatch } from "./patch-set.ts";

/** The server is drained just as each task is about to reply. */
export const interruptTurnsPatch = patchServices(({ agent, resumes }) => {
  agent.emitReply = async (task) => resumes.interruptTask(task);
});

/** The call of `ask_user` that ends a turn is listed in its output, as any other call is. */
export const listQuestionCallsPatch = createStatefulPatch(({ output }) =>
  overrideMethod("agent", "parseInputRequest", (original, task, call) => {
    const question = original(task, call);
    if (question) output.addToolCall(task, call.name, call.json);
    return question;
  }),
);

/** A question expires after two minutes. */
export const shortQuestionLifetimePatch: ServerPatch = patchServices(({ questions }, clock) => {
  questions.computeExpiry = () => Math.floor(clock.now() / 1000) + 120;
});

export const expiredQuestionPatch = overrideMethod("questions", "computeExpiry", () => 1_700_000_000);

export const unlimitedHistoryPatch = overrideMethod("history", "isWithinLimits", () => true);

/** The agent's history has only the turns that match `predicate`. */
export function filterHistory(predicate: (turn: Turn) => boolean): ServerPatch {
  return overrideMethod("agent", "getHistory", (original, task) =>
    original({ ...task, session: { ...task.session, turns: task.session.turns.filter(predicate) } }),
  );
}
