import {
  defineCheck,
  expect,
  hasTerminalStatus,
  isFailedWithoutError,
  skipAssertion,
  throwBlocked,
  throwInconclusive,
} from "../support/index.ts";
import { cancelledTaskProbe } from "../support/sessions/probes.ts";
import { followUpTaskProbe } from "../support/tasks/follow-up-probes.ts";
import { isFieldIgnored, requireAcceptedTask } from "../support/tasks/task-helpers.ts";

const ENDED_EARLY_MESSAGE = "the task ended before status in_progress was observed. Select a slower model with --model";

export default [
  defineCheck({
    id: "T-11",
    title:
      "POST /v1/responses with background: true returns immediately, and the status is in_progress while the task runs",
    uses: { background: cancelledTaskProbe },
    verifies: {
      "tasks.background-returns-early"({ background: { backgroundTask: task, wasPostHeld } }) {
        const { createExchange } = task;
        if (isFieldIgnored(task, "background"))
          throwInconclusive("the server ignored the `background` field and listed it in metadata.ignored_fields", task);
        const wasBlocking = createExchange.getField("status").value === "completed" && wasPostHeld;
        if (hasTerminalStatus(createExchange) && !wasBlocking) throwInconclusive(ENDED_EARLY_MESSAGE, createExchange);
        expect(createExchange).toMeetCondition(
          !wasBlocking,
          "an HTTP response as soon as the task is accepted",
          "none until the task had completed",
        );
      },
      "lifecycle.status-in-progress"({ background: { backgroundTask: task, read } }) {
        if (hasTerminalStatus(task.createExchange))
          return skipAssertion("the background task was already terminal in the create response");
        expect(task.createExchange).atField("status").toEqual("in_progress");
        if (isFailedWithoutError(read))
          throwBlocked("lifecycle.status-failed", read.getField("error"), "the error of a failed task");
        if (hasTerminalStatus(read)) throwInconclusive(ENDED_EARLY_MESSAGE, read);
        expect(read).toHaveStatus(200).atField("status").toEqual("in_progress");
      },
    },
  }),
  defineCheck({
    id: "T-117",
    title: "A background task runs to a terminal status, which GET /v1/responses/{id} returns",
    uses: { followUp: followUpTaskProbe },
    verifies: {
      "tasks.background-runs-on"({ followUp }) {
        const task = requireAcceptedTask(followUp.background, "tasks.background-returns-early");
        const ranToTerminalStatus = hasTerminalStatus(task) && task.status !== "cancelled";
        expect(task).atField("status").toMeetCondition(ranToTerminalStatus, "a terminal status other than cancelled");
      },
      "tasks.background-status-200": ({ followUp: { background } }) => {
        if (background.createExchange.ok) expect(background.createExchange).toHaveStatus(200);
        else skipAssertion("the task request did not return 2xx");
      },
    },
  }),
];
