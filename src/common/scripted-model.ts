/** What the scripted model and the suite both know about model faults and scripted replies. */
import { hash } from "node:crypto";
import { parseSteps } from "./prompt.ts";

export const STATUS_FAULTS = { status400: 400, status401: 401, status429: 429, status500: 500 } as const;
export const MODEL_FAULTS = [
  ...(Object.keys(STATUS_FAULTS) as (keyof typeof STATUS_FAULTS)[]),
  "cutStream",
  "stall",
  "malformedArguments",
  "outputLimit",
] as const;
export type ModelFault = (typeof MODEL_FAULTS)[number];

/** The model answers after this long, so that a stall cannot hold a task that has no time budget. */
export const STALL_MS = 20_000;
/** The text that the model has sent when its stream is cut or it reaches the output limit. */
export const PARTIAL_REPLY = "This reply ends in the middle of a";
export const MALFORMED_ARGUMENTS = '{"command": "echo unterminated';
export const DIGEST_PREFIX = "sha256:";

export function containsModelFault(prompt: string | undefined): boolean {
  return parseSteps(prompt ?? "").some((step) => step.do === "injectFault");
}

/** The reply to `identifyModel`. A real model cannot derive it from the prompt. */
export function computeModelSignature(challenge: string): string {
  return hash("sha256", `uhp-scripted ${challenge}`).slice(0, 16);
}

/** A harness may trim a text or normalize its line endings. */
export function removeWhitespace(text: string): string {
  return text.replace(/[\s\u0085]/g, "");
}

/** The reply to `digestText`. */
export function computeTextDigest(text: string): string {
  return DIGEST_PREFIX + hash("sha256", removeWhitespace(text));
}
