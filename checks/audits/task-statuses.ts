import { ERROR_CODES, getErrorType, isErrorCode } from "../../src/protocol/error-codes.ts";
import { CREATE_RESPONSE_ROUTE, collectResponseObjects, getStatus } from "../../src/traffic/response-snapshots.ts";
import {
  defineAudit,
  defineCheck,
  defineTrafficProbe,
  type Exchange,
  expect,
  isObject,
  type ObservedValue,
} from "../support/index.ts";
import { timeLimitedTaskProbe } from "../support/tasks/budget-probes.ts";
import { blockingTaskProbe } from "../support/tasks/probes.ts";

function buildStatusAssertion(
  status: string,
  assertResponse: (response: ObservedValue) => unknown,
): (response: ObservedValue) => unknown {
  return (response) => getStatus(response) === status && assertResponse(response);
}

function expectNoError(response: ObservedValue): void {
  const error = response.getField("error");
  const isCancellationError = getStatus(response) === "cancelled" && error.getField("code").value === "cancelled";
  if (getStatus(response) !== "failed")
    expect(error).toMeetCondition(isCancellationError || (error.value ?? null) === null, "null");
}

function collectTaskErrors(exchanges: readonly Exchange[]): ObservedValue[] {
  return collectResponseObjects(exchanges).flatMap((response) =>
    getStatus(response) === "failed" ? [response.getField("error")] : [],
  );
}

export default [
  defineAudit({
    id: "T-137",
    title: "response.error is an object if status is failed, and null otherwise",
    minimalProbes: [blockingTaskProbe, timeLimitedTaskProbe],
    selectValues: collectResponseObjects,
    verifies: {
      "tasks.response-error-only-when-failed": expectNoError,
      "lifecycle.status-failed": buildStatusAssertion("failed", (response) =>
        expect(response).atField("error").toHaveType("object"),
      ),
      "lifecycle.incomplete-not-for-errors": buildStatusAssertion("incomplete", expectNoError),
    },
  }),
  defineAudit({
    id: "T-138",
    title: "incomplete_details.reason is set if status is incomplete, and incomplete_details is null otherwise",
    minimalProbes: [blockingTaskProbe, timeLimitedTaskProbe],
    selectValues: collectResponseObjects,
    verifies: {
      "schema.incomplete-details-valid-open": (response) =>
        expect(response.getField("incomplete_details")).toSatisfy("an object or null", (details) =>
          isObject(details ?? {}),
        ),
      "lifecycle.incomplete-reason schema.incomplete-details-valid": buildStatusAssertion("incomplete", (response) =>
        expect(response).atField("incomplete_details.reason").toBeNonEmpty(),
      ),
      "lifecycle.incomplete-details-null-otherwise": (response) =>
        getStatus(response) !== "incomplete" && expect(response).atField("incomplete_details").toBeEmptyOrAbsent(),
    },
  }),
  defineCheck({
    id: "T-139",
    title:
      "When the harness fails, POST /v1/responses returns 2xx with status failed, error.type harness_error and a matching error.code",
    uses: { exchanges: defineTrafficProbe(blockingTaskProbe) },
    verifies: {
      "errors.task-failure-is-200"({ exchanges }) {
        for (const exchange of exchanges.filter(({ route }) => route === CREATE_RESPONSE_ROUTE)) {
          const hasRun =
            exchange.getField("object").value === "response" ||
            /^(harness|provider)_error$/.test(exchange.errorCode ?? "");
          if (hasRun) expect(exchange).toHaveSuccessStatus();
        }
      },
      "errors.type-harness"({ exchanges }) {
        const harnessErrors = collectTaskErrors(exchanges).filter(
          (error) => error.getField("code").value === "harness_error",
        );
        for (const error of harnessErrors) expect(error).atField("type").toEqual("harness_error");
        for (const exchange of exchanges.filter(
          (exchange) => exchange.getField("error.type").value === "harness_error",
        ))
          expect(exchange).toHaveSuccessStatus();
      },
      "errors.harness-error"({ exchanges }) {
        // Other codes are allowed, except request validation codes, which cannot be the cause of a harness failure.
        const isRequestErrorCode = (code: unknown): boolean =>
          isErrorCode(code) && getErrorType(ERROR_CODES[code].statuses[0] ?? 0) === "invalid_request_error";
        for (const error of collectTaskErrors(exchanges).filter(
          (error) => error.getField("type").value === "harness_error",
        )) {
          expect(error)
            .atField("code")
            .toSatisfy('"harness_error" or a more specific code', (code) => !isRequestErrorCode(code));
        }
      },
    },
  }),
];
