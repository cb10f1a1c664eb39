import { quoteForShell } from "../common/shell.ts";
import { SegmentedBody } from "../traffic/segmented-body.ts";
import type { RedactedExchange } from "./redact.ts";

/** The placeholder for each API key in a report. In a curl command the shell expands it. */
export const KEY_VARIABLES = { first: "$UHP_API_KEY", second: "$UHP_SECOND_API_KEY" } as const;

/** The placeholder for a `--header` value: `X-Team` gives `$UHP_HEADER_X_TEAM`. */
export function getHeaderVariable(name: string): string {
  return `$UHP_HEADER_${name.toUpperCase().replace(/\W/g, "_")}`;
}

export const KEY_VARIABLE_PATTERN = /(\$UHP_(?:(?:SECOND_)?API_KEY|HEADER_\w+))/;
export const MAX_BODY_LENGTH = 20_000;

/** A command for a POSIX shell that sends the request again. */
export function buildCurlCommand(method: string, { url, headers, body }: RedactedExchange["request"]): string {
  const commandParts = [
    "curl -sSiN --path-as-is --globoff",
    method === "HEAD" ? "-I" : `-X ${method}`,
    quoteForShell(url),
  ];
  for (const [name, value] of Object.entries(headers)) {
    // curl decodes a response only with this flag.
    if (name === "accept-encoding") commandParts.push("--compressed");
    if (name !== "user-agent") commandParts.push(`-H ${quoteWithVariables(`${name}: ${value}`)}`);
  }
  if (body === undefined) return commandParts.join(" ");
  // By default curl sends any body as application/x-www-form-urlencoded.
  if (!headers["content-type"]) commandParts.push("-H 'content-type:'");
  if (body instanceof SegmentedBody || body.length > MAX_BODY_LENGTH)
    return `${commandParts.join(" ")} --data-binary @body # ${body.length} bytes, not kept`;
  if (typeof body === "string" && !/\p{C}/u.test(body))
    return `${commandParts.join(" ")} --data-raw ${quoteForShell(body)}`;
  return `echo ${Buffer.from(body).toString("base64")} | base64 -d | ${commandParts.join(" ")} --data-binary @-`;
}

/** Only for headers: in a server-supplied URL, an expanded variable could send an API key to another origin. */
function quoteWithVariables(text: string): string {
  if (!KEY_VARIABLE_PATTERN.test(text)) return quoteForShell(text);
  const parts = text.split(KEY_VARIABLE_PATTERN).map((part, index, all) => {
    if (index % 2 === 0) return part.replace(/["$`\\]/g, "\\$&");
    return /^\w/.test(all[index + 1] ?? "") ? `\${${part.slice(1)}}` : part;
  });
  return `"${parts.join("")}"`;
}
