import type { Version } from "../../../src/protocol/versions.ts";
import { ApiError } from "../errors.ts";
import { Service } from "../service.ts";

export class VersionService extends Service {
  getServedVersions(): Version[] {
    return this.services.options.versions;
  }

  getDefaultVersion(): Version {
    return this.services.options.defaultVersion;
  }

  /** The version under which to serve a request with this `UHP-Version` header. */
  negotiateVersion(requestedVersion: string | undefined): Version {
    if (requestedVersion === undefined) return this.getDefaultVersion();
    const version = this.getServedVersions().find((served) => served === requestedVersion);
    if (version) return version;
    throw new ApiError(400, "unsupported_protocol_version", "This server does not serve that protocol version.", {
      detail: { supported: this.getServedVersions() },
    });
  }
}
