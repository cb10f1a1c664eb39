/** Leaks of another principal's data through requests that reference none of its objects. */
import { defineCheck, expect, skipAssertion, throwInconclusive } from "../support/index.ts";
import {
  secondPrincipalTaskProbe,
  sharedIdempotencyKeyProbe,
  sharedViewIsolationProbe,
} from "./cross-principal-probes.ts";

const SECOND_KEY_REJECTED_MESSAGE =
  "the second API key's request was rejected. Give that principal a harness and the first principal's permissions";

export default [
  defineCheck({
    id: "A-160",
    title: "A task that reuses another principal's Idempotency-Key does not return that principal's response",
    uses: { second: secondPrincipalTaskProbe },
    verifies: {
      "architecture.scope-to-creator"({ second: { task, firstId } }) {
        if (!task.createExchange.ok) throwInconclusive(SECOND_KEY_REJECTED_MESSAGE, task);
        expect(task).atField("id").notToEqual(firstId);
      },
    },
  }),
  defineCheck({
    id: "A-161",
    title: "POST /v1/harnesses with another principal's Idempotency-Key does not return that principal's harness",
    uses: { pairs: sharedIdempotencyKeyProbe },
    verifies: {
      "harnesses.idempotent-create-scoped"({ pairs }) {
        // A server may reject a duplicate harness name, so only an idempotency_key_reused rejection counts.
        const conclusivePairs = pairs.filter(
          ({ second }) => second.ok || second.errorCode === "idempotency_key_reused",
        );
        for (const { first, second } of conclusivePairs)
          expect(second).toHaveSuccessStatus().atField("id").notToEqual(first.getField("id"));
        if (conclusivePairs.length === 0)
          throwInconclusive(SECOND_KEY_REJECTED_MESSAGE, ...pairs.map(({ second }) => second));
      },
    },
  }),
  defineCheck({
    id: "A-162",
    title: "A shared view contains no data from another principal's session",
    uses: { view: sharedViewIsolationProbe, second: secondPrincipalTaskProbe },
    verifies: {
      "sessions.share-no-foreign-data"({ view, second: { task, secret, firstId } }) {
        if (!task.createExchange.ok || task.id === firstId) throwInconclusive(SECOND_KEY_REJECTED_MESSAGE, task);
        if (!view?.ok) return skipAssertion("GET of the shared view did not return 2xx");
        const leakedValues = [secret, task.id, task.sessionId].filter((text) => view.text.includes(text));
        expect(view).toMeetCondition(
          leakedValues.length === 0,
          "no data from the second API key's session",
          leakedValues.join(", "),
        );
      },
    },
  }),
];
