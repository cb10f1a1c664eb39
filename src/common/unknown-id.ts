import { randomBytes } from "node:crypto";

const UNKNOWN_ID_SUFFIX = randomBytes(4).toString("hex");

/** A well-formed id that no object has: `createUnknownId("resp_")`. */
export function createUnknownId(prefix: string): string {
  return prefix + randomBytes(12).toString("hex") + UNKNOWN_ID_SUFFIX;
}

/** Whether `createUnknownId` returned `id` in this process. */
export function isUnknownId(id: string): boolean {
  return id.endsWith(UNKNOWN_ID_SUFFIX);
}
