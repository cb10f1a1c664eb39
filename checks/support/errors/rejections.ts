/** Classifies the rejection of a request. */

import { InfrastructureError } from "../../../src/common/infrastructure-error.ts";
import { isErrorCode } from "../../../src/protocol/error-codes.ts";
import { type Exchange, expect, INVALID_BODY_STATUSES } from "../index.ts";

/** No standard code denotes a missing field, so a vendor code is allowed. A standard code must be invalid_input. */
export function expectMissingInputError(exchange: Exchange): void {
  if (exchange.status === 400 && isErrorCode(exchange.errorCode)) expect(exchange).toHaveError(400, "invalid_input");
  else expect(exchange).toHaveStatus(...INVALID_BODY_STATUSES);
}

export function isClientError({ status }: Exchange): boolean {
  return status >= 400 && status < 500;
}

/** Whether the server declined a request's size or content. UHP does not forbid such limits. */
export function isInputRejected({ status }: Exchange): boolean {
  return status === 413 || INVALID_BODY_STATUSES.includes(status);
}

export function isRejectedByPolicy(exchange: Exchange): boolean {
  return [...INVALID_BODY_STATUSES, 403].includes(exchange.status);
}

/** Whether a proxy rejected the request or the connection closed, as either may while a large body is written. */
export function isProxyOrNetworkError(error: unknown): boolean {
  return error instanceof InfrastructureError && (error.kind === "middlebox" || error.kind === "network");
}
