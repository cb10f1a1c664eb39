import { timingSafeEqual } from "node:crypto";
import type { Capability } from "../../../src/protocol/capabilities.ts";
import type { Version } from "../../../src/protocol/versions.ts";
import { ApiError } from "../errors.ts";
import { Service } from "../service.ts";

/** The authenticated sender of a request, with the negotiated version and capabilities. */
export interface Caller {
  principal: string;
  version: Version;
  /** The origin by which the caller reached this server. */
  origin: string;
  /** Whether `capability` is enabled under this request's version. */
  hasCapability(capability: Capability): boolean;
}

export class AuthService extends Service {
  identifyCaller(request: Request, version: Version): Caller {
    return {
      principal: this.authenticateRequest(request),
      version,
      origin: new URL(request.url).origin,
      hasCapability: (capability) => this.services.discovery.isCapabilityEnabled(capability, version),
    };
  }

  /** Returns the principal. */
  authenticateRequest(request: Request): string {
    const header = request.headers.get("Authorization");
    if (!header) throw createAuthError("missing_credential", "The request has no bearer token.");
    const token = this.parseBearerToken(header);
    const principal = token && this.findPrincipal(token);
    if (!principal) throw createAuthError("invalid_credential", "The bearer token is not valid.");
    return principal;
  }

  parseBearerToken(header: string): string | undefined {
    return /^Bearer +(.+)$/i.exec(header)?.[1];
  }

  findPrincipal(token: string): string | undefined {
    const { apiKey, secondApiKey } = this.services.options;
    if (isSameSecret(token, apiKey)) return "first";
    return isSameSecret(token, secondApiKey) ? "second" : undefined;
  }
}

function createAuthError(code: string, message: string): ApiError {
  return new ApiError(401, code, message, { headers: { "WWW-Authenticate": "Bearer" } });
}

function isSameSecret(a: string, b: string): boolean {
  const [first, second] = [Buffer.from(a), Buffer.from(b)];
  return first.length === second.length && timingSafeEqual(first, second);
}
