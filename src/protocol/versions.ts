/** The protocol versions this suite knows, oldest first. Being dates, they compare as strings. */
export const PROTOCOL_VERSIONS = ["2026-08-11", "2026-09-12", "2026-09-28", "2026-10-04", "2026-10-19"] as const;
export type Version = (typeof PROTOCOL_VERSIONS)[number];
export const NEWEST_VERSION: Version = "2026-10-19";

export function isVersion(value: unknown): value is Version {
  return PROTOCOL_VERSIONS.includes(value as Version);
}
