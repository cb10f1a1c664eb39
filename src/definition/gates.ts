import type { Target } from "../driver/target.ts";
import type { Capability } from "../protocol/capabilities.ts";

/** Builds a probe's `notApplicableIf` for requests that require `capability`. */
export function skipWithoutCapability(capability: Capability): (target: Target) => string | false {
  return ({ capabilities }) =>
    !capabilities.has(capability) && `The server does not report the capability ${capability}`;
}

/** Builds a probe's `notApplicableIf` for a requirement that applies only to a server without `capability`. */
export function skipWithCapability(capability: Capability): (target: Target) => string | false {
  return ({ capabilities }) =>
    capabilities.has(capability) && `Applies only to servers without the capability ${capability}`;
}

/** A probe's `notApplicableIf`: an agent can reach the MCP fixture only through a test harness. */
export function skipWithoutHarnessCreation(target: Target): string | false {
  const canCreate = target.class === "full" && target.capabilities.has("harness_management");
  return !canCreate && "Requires class full and harness_management, to create a harness with the MCP fixture";
}
