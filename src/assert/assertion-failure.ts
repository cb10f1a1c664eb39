import type { Exchange } from "../traffic/exchange.ts";
import type { ValueLocation } from "../traffic/observed-value.ts";
import { getStatusKind } from "./cause.ts";

/** A mismatch between an observed value and the expected one. */
export interface AssertionFailure {
  location: ValueLocation;
  expected: string;
  got: string;
  /** The actual value in a form that is stable between runs: a status, an error code or a JSON type. */
  kind: string;
  /** Other exchanges from which the expected value was taken. */
  comparedWith?: Exchange[];
  /** Violates a part of a schema that was added to its version after publication. */
  isAmendment?: true;
  /** The seed and the commands that led to it, if exploration found it. */
  occursIn?: string;
}

export function buildStatusFailure(exchange: Exchange, expected: string): AssertionFailure {
  const actualText = [`status ${exchange.status}`, exchange.errorCode].filter(Boolean).join(" ");
  return { location: { exchange, path: [] }, expected, got: actualText, kind: getStatusKind(exchange) };
}
