import {
  createUnknownId,
  defineCheck,
  defineProbe,
  expect,
  requireSuccess,
  skipAssertion,
  throwInconclusive,
} from "../support/index.ts";
import { deletedResponseProbe, deleteRunningResponseProbe } from "../support/tasks/delete-probes.ts";

export default [
  defineCheck({
    id: "T-124",
    title:
      "After DELETE /v1/responses/{id}, the response and its input_items return 404 and the previous response remains readable",
    uses: { deleted: deletedResponseProbe },
    verifies: {
      "tasks.delete-response"({ deleted: { id, deletion } }) {
        expect(deletion).toHaveStatus(200).toMatchSchema("Deleted");
        if (deletion.getField("id").isPresent) expect(deletion).atField("id").toEqual(id);
        else skipAssertion("the DELETE response has no id field");
        if (deletion.getField("deleted").isPresent) expect(deletion).atField("deleted").toEqual(true);
        else skipAssertion("the DELETE response has no deleted field");
      },
      "tasks.delete-removes"({ deleted: { deletion, read, items } }) {
        requireSuccess(deletion, "tasks.delete-response");
        for (const exchange of [read, items]) expect(exchange).toHaveError(404, "response_not_found");
      },
      "tasks.get-stored": ({ deleted: { earlier } }) => {
        if (earlier) expect(earlier).toHaveStatus(200);
        else skipAssertion("the earlier response was not read");
      },
    },
  }),
  defineCheck({
    id: "T-125",
    title: "DELETE /v1/responses/{id} with an unknown id returns 404 response_not_found",
    uses: { exchange: defineProbe({ run: (server) => server.delete(`/v1/responses/${createUnknownId("resp_")}`) }) },
    verifies: { "tasks.delete-unknown": ({ exchange }) => expect(exchange).toHaveError(404, "response_not_found") },
  }),
  defineCheck({
    id: "T-126",
    title: "DELETE /v1/responses/{id} on a running task does not cancel the task",
    uses: { run: deleteRunningResponseProbe },
    verifies: {
      "tasks.delete-does-not-cancel"({ run: { deletion, conclusiveEvent, stream } }) {
        if (deletion.status !== 409) requireSuccess(deletion, "tasks.delete-response");
        if (!conclusiveEvent && stream.stream?.closeReason === "reset")
          throwInconclusive("the stream connection was reset. Run the check again", stream);
        if (!conclusiveEvent)
          return expect(stream).toMeetCondition(false, "further stream events after the DELETE", "no further events");
        const status = conclusiveEvent.getField("response.status");
        const continuedAfterDelete =
          conclusiveEvent.arrivedAt > deletion.endedAt && (!conclusiveEvent.isTerminal || status.value === "completed");
        if (!continuedAfterDelete && status.value !== "cancelled") {
          throwInconclusive(
            "the task ended too close to DELETE /v1/responses/{id} to tell whether the DELETE stopped it. Select a slower, working model with --model",
            conclusiveEvent,
          );
        }
        return expect(status).toMeetCondition(status.value !== "cancelled", "a status other than cancelled");
      },
    },
  }),
];
