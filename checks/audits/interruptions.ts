import { collectResponseHistories, collectTerminalResponses } from "../../src/traffic/response-snapshots.ts";
import {
  defineCheck,
  defineTrafficProbe,
  type Exchange,
  expect,
  type ObservedValue,
  throwNotApplicable,
} from "../support/index.ts";
import { isInterrupted } from "../support/tasks/interruption.ts";
import { storedResponseProbe } from "../support/tasks/probes.ts";

/** The errors of the responses that were reported as interrupted. */
function collectInterruptionErrors(exchanges: readonly Exchange[]): ObservedValue[] {
  return collectTerminalResponses(exchanges)
    .map((response) => response.getField("error"))
    .filter((error) => error.getField("detail.reason").value === "interrupted");
}

export default [
  defineCheck({
    id: "T-232",
    title:
      "The response of an interrupted task has the `workspace` and `effects_may_repeat` fields in error.detail, and the task does not restart by itself",
    uses: { exchanges: defineTrafficProbe(storedResponseProbe) },
    verifies: {
      "tasks.interrupted-workspace"({ exchanges }) {
        const errors = collectInterruptionErrors(exchanges);
        if (errors.length === 0)
          throwNotApplicable("no turn of this run was interrupted, and a client cannot trigger an interruption");
        for (const error of errors) expect(error).atField("detail.workspace").toBeOneOf("kept", "checkpoint", "lost");
      },
      "tasks.interrupted-effects"({ exchanges }) {
        for (const error of collectInterruptionErrors(exchanges))
          expect(error).atField("detail.effects_may_repeat").toHaveType("boolean");
      },
      "tasks.resume-never-automatic"({ exchanges }) {
        for (const history of collectResponseHistories(exchanges)) {
          const interruption = history.find(({ response }) => isInterrupted(response));
          for (const { response, exchange } of history) {
            if (
              interruption &&
              exchange.request.sentAt >= interruption.observedAt &&
              exchange !== interruption.exchange
            ) {
              expect(response).atField("status").toEqualSameField(interruption.response);
            }
          }
        }
      },
    },
  }),
];
