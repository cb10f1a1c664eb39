import {
  applyIf,
  createStatefulPatch,
  defineDefect,
  deleteField,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  setField,
  setStatus,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "background-blocks",
    "tasks.background-returns-early",
    mutateRequest(RESPONSE_ROUTES.create, deleteField("background")),
  ),
  defineDefect(
    "background-answers-queued",
    "lifecycle.status-in-progress",
    mutateSuccessResponse(RESPONSE_ROUTES.create, applyIf({ status: "in_progress" }, setField("status", "queued"))),
  ),
  defineDefect(
    "running-task-reads-running",
    "lifecycle.status-in-progress",
    mutateSuccessResponse(RESPONSE_ROUTES.read, applyIf({ status: "in_progress" }, setField("status", "running"))),
  ),
  defineDefect(
    "background-answers-202",
    "tasks.background-status-200",
    mutateSuccessResponse(
      RESPONSE_ROUTES.create,
      applyIf(({ call }) => call.body.background, setStatus(202)),
    ),
  ),
  defineDefect(
    "background-task-dies-with-its-request",
    "tasks.background-runs-on",
    createStatefulPatch(({ tasks }, clock) =>
      overrideMethod("runner", "startTask", (original, task) => {
        original(task);
        if (task.request.background) clock.schedule(0, () => tasks.cancelTask(task));
      }),
    ),
  ),
];
