/** Assertions on the rejection of a package. */

import { type Exchange, expect, skipAssertion } from "../support/index.ts";

export function expectPluginInvalid(exchange: Exchange): void {
  expect(exchange).toHaveError(422, "plugin_invalid");
}

/** A firewall in front of the server may reject a path with `..` with 403, before the server receives it. */
export function expectTraversalRejected(exchange: Exchange): void {
  if (exchange.status !== 403) expectPluginInvalid(exchange);
  else skipAssertion("the request was rejected with 403");
}

export function expectConflict(exchange: Exchange): void {
  expect(exchange).toHaveError(409, "plugin_conflict");
}
