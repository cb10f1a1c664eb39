import {
  createFailedOutcome,
  defineDefect,
  interceptRequest,
  patchServices,
  type ServerPatch,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";
import type { Services } from "../../server/services.ts";
import type { Task } from "../../server/tasks/types.ts";

function overrideDisconnectHandler(handler: (services: Services, task: Task) => void): ServerPatch {
  return patchServices((services) => {
    services.events.onClientDisconnect = (task) => handler(services, task);
  });
}

export default [
  defineDefect(
    "disconnect-cancels",
    "streaming.disconnect-does-not-abort errors.abandoned-task-continues",
    overrideDisconnectHandler(({ tasks }, task) => tasks.cancelTask(task)),
  ),
  defineDefect(
    "disconnect-fails-the-task",
    "streaming.disconnect-does-not-abort",
    overrideDisconnectHandler(({ runner }, task) =>
      runner.finishTask(task, createFailedOutcome("harness_error", "The harness stopped.")),
    ),
  ),
  defineDefect(
    "disconnect-loses-the-response",
    "streaming.reread-after-disconnect",
    overrideDisconnectHandler(({ responses }, task) => responses.deleteResponse(task.turn)),
  ),
  defineDefect(
    "disconnect-loses-the-output",
    "streaming.reread-after-disconnect",
    overrideDisconnectHandler((_, { ended, turn }) =>
      ended.signal.addEventListener("abort", () => turn.output.splice(0)),
    ),
  ),
  defineDefect(
    "hanging-up-cancels-a-blocking-task",
    "errors.abandoned-task-continues",
    interceptRequest(RESPONSE_ROUTES.create, ({ request, call, next, services: { runner, tasks } }) => {
      const serializedInput = JSON.stringify(call.body?.input);
      const matchesRequest = (task: Task): boolean =>
        !task.request.stream && JSON.stringify(task.request.input) === serializedInput;
      request.signal.addEventListener("abort", () => {
        const matchingTask = [...runner.running].findLast((task) => matchesRequest(task) && !task.request.background);
        if (matchingTask && !call.body.stream && !call.body.background) tasks.cancelTask(matchingTask);
      });
      return next(request);
    }),
  ),
];
