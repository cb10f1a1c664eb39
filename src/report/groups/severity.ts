import type { Severity } from "../model.ts";
import { expectsSuccess, isCrossCutting, isMissingRoute, isShapeFailure, type Signature } from "./signature.ts";

/** Worst first. */
export const SEVERITIES: readonly Severity[] = ["security", "data", "behavior", "format"];

// Both match terms of requirement ids.
const SECURITY_TERMS =
  buildTermPattern(`security cross-principal cross-container foreign scoped out-of-scope scope-to-creator
  environments.scope escapes? traversal isolated environment-unreadable not-enumerable cannot-read privilege no-grant
  revoke-ends revoked restricted-stops only-readable only-visible readable-only unprivileged same-as-forbidden
  enforced-by-server confined contained existence not-disclosed no-credentials omits-credentials secret never-returned
  no-stack-trace no-file-paths no-hostnames no-header-forwarding nosniff tls share-no share-dies share-id-not
  revoke-all hard-block in-sandbox principal-specific token-enumeration write-refused no-mcp-grant grants?-nothing`);
const DATA_TERMS = buildTermPattern(`round-trip preserved truncated survives keeps? kept deleted? erased? forget history
  immutable atomic unchanged terminal-is-final single-execution same-files no-early-purge download$ checkpointed
  every-artifact persists`);

function buildTermPattern(terms: string): RegExp {
  return new RegExp(String.raw`\b(${terms.trim().split(/\s+/).join("|")})\b`);
}

export function getSeverity(signature: Signature): Severity {
  const { requirement, finding, status, isStatusFailure, within } = signature;
  if (isStatusFailure && status < 300 && /^status 40[13]/.test(finding.expected)) return "security";
  if (isMissingRoute(signature)) return "behavior";
  const isRejected = isStatusFailure && status >= 400;
  if (isRejected && (expectsSuccess(finding) || status >= 500) && !finding.expected.includes(`${status}`))
    return "behavior";
  // A 403 in place of a 404 reveals that another principal's object exists.
  if (isRejected && status !== 403) return "format";
  const isFormatFailure = isShapeFailure(signature) && !within.startsWith("header");
  if (!isFormatFailure && finding.requirements.some((id) => SECURITY_TERMS.test(id))) return "security";
  if (isCrossCutting(signature) || isRejected || within.startsWith("header") || signature.pointer.startsWith("/error/"))
    return "format";
  if (DATA_TERMS.test(requirement) && signature.pointer + signature.kind !== "null") return "data";
  return isFormatFailure || signature.kind === "null" ? "format" : "behavior";
}
