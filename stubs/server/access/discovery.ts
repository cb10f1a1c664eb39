import { CAPABILITIES, CAPABILITY_NAMES, type Capability, includesClass } from "../../../src/protocol/capabilities.ts";
import { SUITE_VERSION } from "../../../src/protocol/package.ts";
import type { Version } from "../../../src/protocol/versions.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";

/** Maps an optional capability to the capability that it depends on. */
const CAPABILITY_PREREQUISITES: Partial<Record<Capability, Capability>> = {
  session_sharing: "session_listing",
  plugins: "harness_management",
  harness_retirement: "harness_management",
  harness_idempotency: "harness_management",
  input_requests: "sessions",
  resume: "sessions",
  session_branching: "sessions",
};

export class DiscoveryService extends Service {
  /**
   * Additive capabilities exist under every served version. `harness_retirement` is a breaking change, so it does not.
   */
  isCapabilityDefined(capability: Capability, version: Version): boolean {
    const candidates = capability === "harness_retirement" ? [version] : this.services.versions.getServedVersions();
    return candidates.some((candidate) => candidate >= CAPABILITIES[capability].since);
  }

  /** Whether the server implements a capability under a version. */
  isCapabilityEnabled(capability: Capability, version: Version): boolean {
    const { options } = this.services;
    const { requiredAt = "core" } = CAPABILITIES[capability];
    if (!this.isCapabilityDefined(capability, version)) return false;
    const prerequisite = CAPABILITY_PREREQUISITES[capability];
    return (
      options.capabilities[capability] ??
      (includesClass(options.class, requiredAt) && (!prerequisite || this.isCapabilityEnabled(prerequisite, version)))
    );
  }

  /** The advertised `capabilities` map, with `false` for each unimplemented capability. */
  getCapabilities(version: Version): Record<string, boolean> {
    const definedCapabilities = CAPABILITY_NAMES.filter((name) => this.isCapabilityDefined(name, version));
    return Object.fromEntries(definedCapabilities.map((name) => [name, this.isCapabilityEnabled(name, version)]));
  }

  buildDiscoveryDocument(version: Version): JsonObject {
    const { versions, options, extensions } = this.services;
    const hasCapability = (capability: Capability): boolean => this.isCapabilityEnabled(capability, version);
    const document = {
      object: "uhp.discovery",
      protocol: "uhp",
      versions: versions.getServedVersions(),
      default_version: versions.getDefaultVersion(),
      conformance_class: options.class,
      capabilities: this.getCapabilities(version),
      implementation: { name: "uhp-conformance reference server", version: SUITE_VERSION },
    };
    return Object.assign(document, ...extensions.map((extension) => extension.describeServer?.(hasCapability)));
  }
}
