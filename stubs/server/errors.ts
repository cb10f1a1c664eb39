import { getErrorType } from "../../src/protocol/error-codes.ts";
import type { JsonObject } from "./json.ts";

export interface ErrorBody {
  type: string;
  code: string;
  message: string;
  param: string | null;
  detail: JsonObject | null;
}

interface ApiErrorOptions {
  /** The dotted path of the invalid request field. */
  param?: string;
  detail?: JsonObject;
  headers?: Record<string, string>;
}

/** An HTTP error response. A code that the protocol does not define has the vendor prefix `reference_`. */
export class ApiError extends Error {
  readonly status: number;
  readonly code: string;
  readonly options: ApiErrorOptions;

  constructor(status: number, code: string, message: string, options: ApiErrorOptions = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.options = options;
  }

  toResponse(): Response {
    const { status, code, message } = this;
    const { param = null, detail = null, headers } = this.options;
    const type = getErrorType(status) ?? (status >= 500 ? "server_error" : "invalid_request_error");
    const error: ErrorBody = { type, code, message, param, detail };
    return Response.json({ error }, { status, headers });
  }
}

export function createInvalidInputError(message: string, param?: string): ApiError {
  return new ApiError(400, "invalid_input", message, { param });
}

/** 422 for a well-formed value that the server cannot store, where the protocol defines no code. */
export function createUnprocessableError(message: string, param: string): ApiError {
  return new ApiError(422, "reference_unprocessable", message, { param });
}

/** The same 404 for an unknown id and for another principal's id. */
export function createNotFoundError(kind: string, param?: string): ApiError {
  return new ApiError(404, `${kind}_not_found`, `There is no such ${kind}.`, { param });
}

export function createRouteNotFoundError(): ApiError {
  return new ApiError(404, "reference_route_not_found", "This server has no such endpoint.");
}

export function createTooLargeError(subject: string, maxBytes: number): ApiError {
  const message = `The ${subject} is larger than the limit of ${maxBytes} bytes.`;
  return new ApiError(413, "file_too_large", message, { detail: { max_bytes: maxBytes } });
}

/** A tool's failure. The agent is given the message as the tool's result, and the task goes on. */
export class ToolError extends Error {}

/** The `error` of a failed response. */
export function buildHarnessError(code: string, message: string, detail: JsonObject | null = null): ErrorBody {
  return { type: "harness_error", code, message, param: null, detail };
}
