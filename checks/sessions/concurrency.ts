import { defineCheck, expect, skipAssertion, throwInconclusive, throwNotApplicable } from "../support/index.ts";
import { cancelledTaskProbe } from "../support/sessions/probes.ts";
import { cancelledStreamProbe, findBusySessionExchanges } from "../support/sessions/running-probes.ts";

export default [
  defineCheck({
    id: "C-108",
    title: "A second task in a session with a running task returns 409 session_busy",
    uses: { cancelledStream: cancelledStreamProbe },
    verifies: {
      "lifecycle.session-busy lifecycle.one-task-per-session"({ cancelledStream: { busyRequests } }) {
        const busyExchanges = findBusySessionExchanges(busyRequests);
        if (busyExchanges.length === 0) {
          throwInconclusive(
            "no second task reached the session while it was busy. Select a slower model with --model",
            busyRequests.after,
          );
        }
        for (const exchange of busyExchanges) expect(exchange).toHaveError(409, "session_busy");
      },
      "lifecycle.busy-retry-after-ms"({ cancelledStream: { busyRequests } }) {
        const retryDelays = busyRequests.exchanges.map((exchange) => exchange.getField("error.detail.retry_after_ms"));
        for (const retryDelay of retryDelays)
          if (retryDelay.isPresent) expect(retryDelay).toBeBetween(0, Infinity);
          else skipAssertion("error.detail.retry_after_ms is absent");
      },
    },
  }),
  defineCheck({
    id: "C-800",
    title: "A second task in a session with a running background task returns 409 session_busy",
    uses: { background: cancelledTaskProbe },
    verifies: {
      "lifecycle.session-busy lifecycle.one-task-per-session"({ background: { secondTask, task } }) {
        // A read may lag, but a task that the later cancel stopped was certainly still running.
        const wasBusy = secondTask?.errorCode === "session_busy" || task.status === "cancelled";
        if (!secondTask || !wasBusy || [429, 503].includes(secondTask.status))
          throwNotApplicable("no second task reached the session while its background task was running");
        expect(secondTask).toHaveError(409, "session_busy");
      },
    },
  }),
];
