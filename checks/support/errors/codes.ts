import { ERROR_CODES, isErrorCode } from "../../../src/protocol/error-codes.ts";

/** Common first words of error codes, which therefore do not count as vendor prefixes. */
const GENERIC_PREFIXES = new Set([
  ...Object.keys(ERROR_CODES).map((code) => code.split("_")[0]),
  ...["not", "no", "bad", "too", "unknown", "internal", "server", "service", "method", "route", "request"],
  ...["permission", "access", "validation", "unprocessable", "turn", "task", "skill", "share"],
]);

/** Whether `code` is neither standard nor vendor-prefixed. A first word not in GENERIC_PREFIXES is a vendor prefix. */
export function isUnprefixedCustomCode(code: string): boolean {
  const prefix = /^([a-z0-9]+)[_.:/-]./i.exec(code)?.[1];
  return !isErrorCode(code) && (!prefix || GENERIC_PREFIXES.has(prefix.toLowerCase()));
}
