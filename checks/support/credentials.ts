import { isRecognisable } from "../../src/http/secrets.ts";
import { isProtocolTerm } from "../../src/protocol/terms.ts";
import type { Target } from "./index.ts";

/** Long enough for any English word that an error message or a field name is likely to hold. */
const WORD_PATTERN = /^[A-Za-z][a-z]{0,15}$/;

/** Whether `key` in an HTTP response proves an echo. A word, or text that anyone can read, may occur by coincidence. */
export function isDistinctiveKey(key: string, { discovery }: Target): boolean {
  const isPublic = discovery.request.credential === "none" && discovery.text.includes(key);
  return isRecognisable(key) && !WORD_PATTERN.test(key) && !isProtocolTerm(key) && !isPublic;
}
