import { readText } from "../common/files.ts";
import { UserError } from "../common/user-error.ts";
import type { Exchange } from "../traffic/exchange.ts";
import { isEventStreamText } from "./captured-body.ts";
import { parseHar } from "./har-reader.ts";
import { parseRawCapture } from "./sse-reader.ts";

export const STDIN_PATH = "-";

const CAPTURE_LIMITS = {
  /** Just below the longest string that V8 allows. */
  fileMiB: 500,
  /** Of the HAR document. Chromium nests the call stack that initiated a request. */
  nestingDepth: 1_000,
  values: 30_000_000,
} as const;

/** These contain an event stream among other bytes, which would read as a broken stream. */
const UNSUPPORTED_FORMATS: [signature: RegExp, errorMessage: string][] = [
  [/^\d+:\d+:\w+;/, "it is a mitmproxy flow file. Convert it with `mitmdump -nr FILE --set hardump=capture.har`"],
  [/^(?:[\d:.]+ )?=> Send header, \d+ bytes/m, "it is the output of `curl --trace`. Record with `curl -siN`"],
  [/\0/, "it is binary or compressed. Pass a HAR file, or record with `curl -siN --compressed`"],
];
const SIGNATURE_SEARCH_LENGTH = 64 * 1024;

export function readCaptureText(path: string): Promise<string> {
  return readText(path === STDIN_PATH ? process.stdin : path, CAPTURE_LIMITS.fileMiB);
}

/** Parses a HAR document or a raw capture. Throws `UserError` with the cause if `text` is neither. */
export function parseCapture(text: string, firstId = 0): Exchange[] {
  if (text.trim() === "") throw new UserError("it is empty");
  const start = text.slice(0, SIGNATURE_SEARCH_LENGTH);
  const [, errorMessage] = UNSUPPORTED_FORMATS.find(([signature]) => signature.test(start)) ?? [];
  if (errorMessage) throw new UserError(errorMessage);
  // A raw capture that was cut within an event may start with a brace too. No line of JSON starts with `data:`.
  if (/^\s*[[{]/.test(text) && !isEventStreamText(text)) return parseHar(parseHarJson(text), firstId);
  const exchanges = parseRawCapture(text, firstId);
  if (exchanges.length > 0) return exchanges;
  throw new UserError("it is neither a HAR file nor a capture of Server-Sent Events, such as `curl -N` writes");
}

function parseHarJson(text: string): unknown {
  const isTruncated = scanJsonStructure(text);
  try {
    return JSON.parse(text);
  } catch (error) {
    if (isTruncated)
      throw new UserError("it is cut short: its JSON ends before the document does. Export the HAR again");
    // V8's message quotes the text, which may hold a credential.
    const position = /at position \d+( \(line \d+ column \d+\))?/.exec((error as Error).message)?.[0];
    throw new UserError(`it is not valid JSON${position ? ` ${position}` : ""}, and so not a HAR file`);
  }
}

/** Enforces the limits before any value is allocated. Returns whether the text ends within a string or a container. */
function scanJsonStructure(text: string): boolean {
  let [depth, valueCount, inString] = [0, 0, false];
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') inString = !inString;
    else if (inString) index += Number(character === "\\");
    else if (character === "}" || character === "]") depth--;
    else if (character === "," || character === "{" || character === "[") {
      if (character !== "," && ++depth > CAPTURE_LIMITS.nestingDepth)
        throw new UserError(`its JSON nesting is over the limit of ${CAPTURE_LIMITS.nestingDepth} levels`);
      if (++valueCount > CAPTURE_LIMITS.values)
        throw new UserError(`it is over the limit of ${CAPTURE_LIMITS.values} JSON values. Split the capture`);
    }
  }
  return inString || depth > 0;
}
