import type { Version } from "./versions.ts";

export const ERROR_TYPES = [
  "invalid_request_error",
  "authentication_error",
  "permission_error",
  "rate_limit_error",
  "harness_error",
  "server_error",
] as const;
type ErrorType = (typeof ERROR_TYPES)[number];

/** `harness_error` has no status: it appears only inside a failed response. */
const STATUSES_BY_TYPE: Record<ErrorType, number[]> = {
  invalid_request_error: [400, 404, 409, 410, 413, 422],
  authentication_error: [401],
  permission_error: [403],
  rate_limit_error: [429],
  harness_error: [],
  server_error: [500, 502, 503, 504],
};

/** Undefined where the specification gives a status no type, as with 405, 412, 415 and 501. */
export function getErrorType(status: number): ErrorType | undefined {
  return ERROR_TYPES.find((type) => STATUSES_BY_TYPE[type].includes(status));
}

type StandardError = {
  /** The HTTP statuses it may come with, the usual one first. Empty for a code that appears only inside a response. */
  statuses: number[];
  type?: ErrorType;
  since: Version;
};

function defineHttpError(since: Version, status: number, ...otherStatuses: number[]): StandardError {
  return { statuses: [status, ...otherStatuses], type: getErrorType(status), since };
}

export const ERROR_CODES = {
  unsupported_protocol_version: defineHttpError("2026-08-11", 400),
  invalid_input: defineHttpError("2026-08-11", 400),
  missing_credential: defineHttpError("2026-08-11", 401),
  invalid_credential: defineHttpError("2026-08-11", 401),
  insufficient_scope: defineHttpError("2026-08-11", 403),
  harness_not_found: defineHttpError("2026-08-11", 404),
  response_not_found: defineHttpError("2026-08-11", 404),
  session_not_found: defineHttpError("2026-08-11", 404),
  file_not_found: defineHttpError("2026-08-11", 404),
  session_expired: defineHttpError("2026-08-11", 404),
  harness_mismatch: defineHttpError("2026-08-11", 409),
  session_busy: defineHttpError("2026-08-11", 409),
  file_too_large: defineHttpError("2026-08-11", 413),
  model_unavailable: defineHttpError("2026-08-11", 422),
  unsupported_base: defineHttpError("2026-08-11", 422),
  rate_limited: defineHttpError("2026-08-11", 429),
  quota_exhausted: defineHttpError("2026-08-11", 429),
  preview_unavailable: defineHttpError("2026-08-11", 501),
  preview_failed: defineHttpError("2026-08-11", 502),
  harness_unavailable: defineHttpError("2026-08-11", 503),
  harness_error: { statuses: [], type: "harness_error", since: "2026-08-11" },
  provider_error: { statuses: [], since: "2026-08-11" },
  timeout: { statuses: [], since: "2026-08-11" },
  cancelled: { statuses: [], since: "2026-08-11" },

  plugin_not_found: defineHttpError("2026-09-12", 404),
  plugin_conflict: defineHttpError("2026-09-12", 409),
  plugin_invalid: defineHttpError("2026-09-12", 422),
  unsupported_plugin_schema: defineHttpError("2026-09-12", 422),
  unsupported_transport: defineHttpError("2026-09-12", 422),

  environment_not_found: defineHttpError("2026-09-28", 404),
  environment_not_ready: defineHttpError("2026-09-28", 409),
  environment_busy: defineHttpError("2026-09-28", 409),
  environment_exists: defineHttpError("2026-09-28", 409),
  // The OpenAPI document specifies 400 for an invalid package check.
  environment_invalid: defineHttpError("2026-09-28", 422, 400),
  environment_unavailable: defineHttpError("2026-09-28", 502, 503),

  memory_forbidden: defineHttpError("2026-10-04", 403),
  memory_not_found: defineHttpError("2026-10-04", 404),
  memory_record_not_found: defineHttpError("2026-10-04", 404),
  memories_not_attached: defineHttpError("2026-10-04", 404),
  memory_busy: defineHttpError("2026-10-04", 409),
  memory_invalid: defineHttpError("2026-10-04", 422),
  memory_unsupported: defineHttpError("2026-10-04", 422),
  memory_unavailable: defineHttpError("2026-10-04", 502, 503),

  harness_busy: defineHttpError("2026-10-19", 409),
  idempotency_key_reused: defineHttpError("2026-10-19", 409),
  input_not_pending: defineHttpError("2026-10-19", 409),
  resume_not_pending: defineHttpError("2026-10-19", 409),
  branch_unavailable: defineHttpError("2026-10-19", 409),
  input_request_expired: defineHttpError("2026-10-19", 410),
  precondition_failed: defineHttpError("2026-10-19", 412),
  model_not_available: defineHttpError("2026-10-19", 422),
  input_response_invalid: defineHttpError("2026-10-19", 422),
} satisfies Record<string, StandardError>;

export type ErrorCode = keyof typeof ERROR_CODES;

export function isErrorCode(value: unknown): value is ErrorCode {
  return typeof value === "string" && Object.hasOwn(ERROR_CODES, value);
}

/** The statuses accepted for an invalid body when the protocol specifies none. */
export const INVALID_BODY_STATUSES = [400, 422];
