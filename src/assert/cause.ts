/** Builds `Finding.cause`. Baselines store it, so every string literal here is frozen, and no message shares one. */
import { truncateText } from "../common/truncate.ts";
import type { Exchange } from "../traffic/exchange.ts";
import type { ValueLocation } from "../traffic/observed-value.ts";

const MAX_CAUSE_LENGTH = 300;

/** The `AssertionFailure.kind` of a wrong value: its JSON type. */
export function getValueKind(value: unknown): string {
  if (value === undefined) return "nothing";
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

/** The `AssertionFailure.kind` of a wrong status. */
export function getStatusKind({ status, errorCode }: Exchange): string {
  return errorCode ? `status ${status} ${errorCode}` : `status ${status}`;
}

/** `tasks.create: POST /v1/responses /id: nothing`. It omits what varies between runs: ids, indexes and event numbers. */
export function buildCause(
  requirementId: string,
  { exchange, within, path }: ValueLocation,
  kind: string,
  maskKeys: (text: string) => string,
): string {
  const route = exchange.route ?? `${exchange.request.method} ${exchange.request.isLink ? "(link)" : "(other path)"}`;
  const pointer = path.map((key) => (typeof key === "number" || /^\d+$|\d{2}/.test(key) ? "/*" : `/${key}`)).join("");
  const location = [route, within?.startsWith("event ") ? "event" : within, pointer].filter(Boolean).join(" ");
  return truncateText(maskKeys(removePageCount(`${requirementId}: ${location}: ${kind}`)), MAX_CAUSE_LENGTH);
}

/** The page count of a joined listing varies between runs. The cause of a baseline entry may still contain it. */
export function removePageCount(cause: string): string {
  return cause.replace(/ its \d+ pages together/, "");
}
