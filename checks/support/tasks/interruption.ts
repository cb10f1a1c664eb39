import type { ObservedValue } from "../index.ts";

/** Checks both fields in which the specification puts the reason, and the non-standard status "interrupted". */
export function isInterrupted(response: ObservedValue): boolean {
  const fieldPaths = ["error.detail.reason", "incomplete_details.reason", "status"];
  return fieldPaths.some((fieldPath) => response.getField(fieldPath).value === "interrupted");
}
