import { ERROR_CODES, type ErrorCode } from "../../../src/protocol/error-codes.ts";
import { ApiError } from "../errors.ts";

/** One of the chapter's errors, with its usual status. */
export function createMemoryError(code: Extract<ErrorCode, `memor${string}`>, message: string): ApiError {
  const [status = 500] = ERROR_CODES[code].statuses;
  return new ApiError(status, code, message);
}

/** 404 for an item inside a memory, where the protocol defines no error code. */
export function createMemoryItemNotFoundError(itemKind: string): ApiError {
  return new ApiError(404, "reference_not_found", `This memory has no such ${itemKind}.`);
}
