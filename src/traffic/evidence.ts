/** The parts of an exchange that a capture may lack, each as a message names it. A live run has them all. */
export const EVIDENCE_NAMES = {
  request: "the request",
  requestBody: "the request body",
  credential: "the bearer token",
  headers: "the HTTP response headers",
  body: "the HTTP response body",
  unmaskedContent: "unmasked text",
  values: "the values of a withheld object",
  timing: "the time of each request",
  eventTiming: "the time of each event",
  streamStart: "the start of a stream",
  streamEnd: "the end of a stream",
  discovery: "a GET /v1/uhp",
  capabilities: "a GET /v1/uhp at the audited version",
} as const;

export type Evidence = keyof typeof EVIDENCE_NAMES;

/** Printed instead of a string that the run did not create. */
export const WITHHELD_PLACEHOLDER = "…";
/** Printed instead of a credential. */
export const MASKED_PLACEHOLDER = "(masked)";

/** Whether redaction may have written a part of `text`. A key becomes the name of its environment variable. */
export function hasPlaceholder(text: string, includeKeys: boolean): boolean {
  return (
    text.includes(WITHHELD_PLACEHOLDER) || text.includes(MASKED_PLACEHOLDER) || (includeKeys && text.includes("$UHP_"))
  );
}

/**
 * `left_open`: still open long after its terminal event. `not_awaited`: still open after it, and `--task-timeout`
 * shortened the wait. `abandoned`: the suite disconnected.
 */
export type StreamCloseReason = "open" | "closed" | "reset" | "left_open" | "not_awaited" | "abandoned";
