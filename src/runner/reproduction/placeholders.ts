/** Replaces the values that differ between runs by placeholders for shell variables. */

import { percentEncode } from "../../common/address.ts";
import type { SentRequest } from "../../traffic/exchange.ts";
import { copyBodyBytes } from "../../traffic/segmented-body.ts";
import { CURSOR_PARAMETER, isLinkOrigin, type ValueOrigin } from "./origins.ts";

/** Stands for a shell variable while a request is redacted. */
export const PLACEHOLDER_PATTERN = /\$UHP_VALUE_([a-z]+\d*)_/;

/** A copy of `request` with placeholders for the run tag and the values of `origins`. */
export function replaceValues(
  request: SentRequest,
  origins: ValueOrigin[],
  getName: (origin: ValueOrigin) => string,
  runTag: string,
): SentRequest {
  const replacements = origins
    .toSorted((a, b) => b.value.length - a.value.length)
    .flatMap((origin) => {
      const placeholder = `${getLiteralPrefix(origin)}$UHP_VALUE_${getName(origin)}_`;
      return [origin.value, percentEncode(origin.value)].map((value) => [value, placeholder] as const);
    });
  const replaceAll = (text: string): string =>
    [...replacements, [runTag, "$UHP_VALUE_tag_"] as const].reduce(
      (result, [value, placeholder]) => result.replaceAll(value, () => placeholder),
      text,
    );
  const headers = Object.entries(request.headers).map(([name, value]) => {
    // The server remembers a key, so each run of the script needs its own.
    const isReusedKey = name === "idempotency-key" && !value.includes(runTag) && value.length > 8;
    return [name, isReusedKey ? `${value.slice(0, -4)}$UHP_VALUE_serial_` : replaceAll(value)];
  });
  const body = typeof request.body === "string" ? replaceAll(request.body) : replaceTagInFilename(request, runTag);
  return { ...request, url: replaceAll(request.url), headers: Object.fromEntries(headers), body };
}

/** A later prompt may name an uploaded file. The other bytes stay, because an archive has checksums. */
function replaceTagInFilename({ headers, body }: SentRequest, runTag: string): SentRequest["body"] {
  if (!headers["content-type"]?.startsWith("multipart/")) return body;
  const text = copyBodyBytes(body).toString("latin1");
  return Buffer.from(
    text.replace(`filename="${runTag}`, () => 'filename="$UHP_VALUE_tag_'),
    "latin1",
  );
}

/** The start of a value that a script does not read from a response. */
function getLiteralPrefix(origin: ValueOrigin): string {
  if (isLinkOrigin(origin)) return new URL(origin.value).origin;
  return origin.value.startsWith(CURSOR_PARAMETER) ? CURSOR_PARAMETER : "";
}
