/** The API for writing checks and probes. */

export { expect } from "../../src/assert/expect.ts";
export { skipAssertion } from "../../src/assert/skip-assertion.ts";
export {
  BackendOutage,
  MissingInput,
  requireId,
  requireSuccess,
  throwBlocked,
  throwInconclusive,
  throwNotApplicable,
  UnusableCapability,
} from "../../src/assert/skip-signals.ts";
export { encodePath, isLoopback, resolveLink } from "../../src/common/address.ts";
export { isObject, parseJson } from "../../src/common/json.ts";
export { LIMITS, TIMEOUTS_MS } from "../../src/common/limits.ts";
export type { Step } from "../../src/common/prompt.ts";
export { defineAudit, defineTrafficAudit } from "../../src/definition/audit.ts";
export { type Check, defineCheck } from "../../src/definition/check.ts";
export {
  defineGetProbe,
  defineProbe,
  defineTrafficProbe,
  markOptional,
  type Probe,
  type ProbeDependencies,
} from "../../src/definition/probe.ts";
export { type Feature, runCombinedTask } from "../../src/driver/combined-task.ts";
export type { LagCause } from "../../src/driver/lag-tracker.ts";
export { requireNewObject } from "../../src/driver/new-object.ts";
export { createNonce, createUnknownId, hasRunTag } from "../../src/driver/run-tag.ts";
export type { Target } from "../../src/driver/target.ts";
export type { TargetClient } from "../../src/driver/target-client.ts";
export { WITH_SECOND_API_KEY } from "../../src/driver/target-client.ts";
export {
  getOutputText,
  isFailedWithoutError,
  requireCompletedTask,
  Task,
  TERMINAL_STATUSES,
} from "../../src/driver/task.ts";
export type { TaskHandle } from "../../src/driver/task-handle.ts";
export type { TaskFields } from "../../src/driver/task-request.ts";
export type { ApiRequest, RequestOptions } from "../../src/http/request.ts";
export { UNSUPPORTED_ENDPOINT_STATUSES } from "../../src/protocol/endpoints.ts";
export { INVALID_BODY_STATUSES } from "../../src/protocol/error-codes.ts";
export type { Exchange, StreamEvent } from "../../src/traffic/exchange.ts";
export type { ObservedValue } from "../../src/traffic/observed-value.ts";
export { hasTerminalStatus } from "../../src/traffic/response-snapshots.ts";
