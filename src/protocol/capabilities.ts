import type { Version } from "./versions.ts";

/** Each class includes the ones before it. */
export const CONFORMANCE_CLASSES = ["core", "extended", "full"] as const;
export type ConformanceClass = (typeof CONFORMANCE_CLASSES)[number];

export function includesClass(outer: ConformanceClass, inner: ConformanceClass): boolean {
  return CONFORMANCE_CLASSES.indexOf(outer) >= CONFORMANCE_CLASSES.indexOf(inner);
}

const CAPABILITY_TABLE = {
  streaming: { since: "2026-08-11", requiredAt: "core" },
  sessions: { since: "2026-08-11", requiredAt: "core" },
  cancellation: { since: "2026-08-11", requiredAt: "core" },
  files_input: { since: "2026-08-11", requiredAt: "extended" },
  files_output: { since: "2026-08-11", requiredAt: "extended" },
  session_listing: { since: "2026-08-11", requiredAt: "extended" },
  harness_management: { since: "2026-08-11", requiredAt: "full" },
  session_sharing: { since: "2026-08-11" },
  idempotency: { since: "2026-08-11" },
  plugins: { since: "2026-09-12" },
  environments: { since: "2026-09-28" },
  memories: { since: "2026-10-04" },
  harness_retirement: { since: "2026-10-19" },
  input_history: { since: "2026-10-19" },
  harness_idempotency: { since: "2026-10-19" },
  input_requests: { since: "2026-10-19" },
  resume: { since: "2026-10-19" },
  session_branching: { since: "2026-10-19" },
} as const;

export type Capability = keyof typeof CAPABILITY_TABLE;

/** `requiredAt` is the lowest class that must report the capability; without it the capability is optional. */
export const CAPABILITIES: Record<Capability, { since: Version; requiredAt?: ConformanceClass }> = CAPABILITY_TABLE;
export const CAPABILITY_NAMES = Object.keys(CAPABILITY_TABLE) as Capability[];
