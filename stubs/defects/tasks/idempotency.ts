import {
  createStatefulPatch,
  defineDefect,
  mutateRequest,
  overrideMethod,
  patchServices,
  type ServerPatch,
  setHeader,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";
import { ApiError } from "../../server/errors.ts";
import type { Task } from "../../server/tasks/types.ts";

/** Handles a repeated idempotency key with `handle`. `restartTask` starts the task again. */
function overrideRepeatHandler(
  handle: (originalTask: Task, restartTask: () => Task) => { task: Task; isRepeat: boolean },
): ServerPatch {
  return overrideMethod("idempotency", "startTask", (original, caller, body, key) => {
    const startResult = original(caller, body, key);
    return startResult.isRepeat ? handle(startResult.task, () => original(caller, body, undefined).task) : startResult;
  });
}

function isRunning({ turn }: Task): boolean {
  return turn.status === "in_progress";
}

export default [
  defineDefect(
    "key-released-on-disconnect",
    "tasks.idempotent-single-execution",
    patchServices(({ events, idempotency }) => {
      const disconnectedTasks = new Set<Task>();
      const findEntry = idempotency.findEntry.bind(idempotency);
      events.onClientDisconnect = (task) => void disconnectedTasks.add(task);
      idempotency.findEntry = (kind, caller, key) => {
        const entry = findEntry(kind, caller, key);
        return disconnectedTasks.has(entry?.resource as Task) ? undefined : entry;
      };
    }),
  ),
  defineDefect(
    "idempotency-key-ignored",
    "tasks.idempotent-replay tasks.idempotent-single-execution",
    mutateRequest(RESPONSE_ROUTES.create, setHeader("idempotency-key", null)),
  ),
  defineDefect(
    "key-forgotten-when-the-task-ends",
    "tasks.idempotent-replay",
    overrideRepeatHandler((originalTask, restartTask) => ({
      task: isRunning(originalTask) ? originalTask : restartTask(),
      isRepeat: true,
    })),
  ),
  defineDefect(
    "repeat-runs-behind-the-replay",
    "tasks.idempotent-single-execution",
    overrideRepeatHandler((originalTask, restartTask) => {
      restartTask();
      return { task: originalTask, isRepeat: true };
    }),
  ),
  defineDefect(
    "key-recorded-only-at-the-end",
    "tasks.idempotent-waits-for-first",
    overrideRepeatHandler((originalTask, restartTask) => ({
      task: isRunning(originalTask) ? restartTask() : originalTask,
      isRepeat: true,
    })),
  ),
  defineDefect(
    "early-repeat-is-a-conflict",
    "tasks.idempotent-waits-for-first",
    overrideRepeatHandler((originalTask) => {
      if (isRunning(originalTask)) throw new ApiError(409, "idempotency_key_reused", "That request is still running.");
      return { task: originalTask, isRepeat: true };
    }),
  ),
  defineDefect(
    "early-repeat-gets-a-partial-response",
    "tasks.idempotent-waits-for-first",
    overrideRepeatHandler((originalTask) => ({
      task: { ...originalTask, request: { ...originalTask.request, background: true } },
      isRepeat: false,
    })),
  ),
  defineDefect(
    "key-ignored-when-streaming",
    "tasks.idempotent-single-execution",
    overrideMethod("idempotency", "startTask", (original, caller, body, key) =>
      original(caller, body, body.stream ? undefined : key),
    ),
  ),
  defineDefect(
    "busy-checked-before-the-key",
    "tasks.idempotent-waits-for-first",
    createStatefulPatch(({ responses, sessions }) =>
      overrideMethod("idempotency", "startTask", (original, caller, body, key) => {
        const previousTurn = responses.byId.get(String(body.previous_response_id));
        if (key && previousTurn) sessions.requireIdle(previousTurn.session);
        return original(caller, body, key);
      }),
    ),
  ),
];
