/** Removes what curl adds to an HTTP response: the chunk framing of `--raw`, and its standard error after `2>&1`. */
import { UserError } from "../common/user-error.ts";

const CHUNKED_BODY_START = /(?<=^|\r\n\r\n|\n\n)[\da-f]{1,8}\r?\n(?=[:{]|event|data|id:|retry)/gi;
const CHUNK_SIZE_LINE = /^([\da-f]{1,8})\r\n/i;
const METER_HEADER = / {2}% Total {4}% Received.*\n.*Dload.*\n/;
/** It starts with a carriage return, has a fixed width, and ends with no line break. */
const METER_RECORD = /\n[ \d]{2}\d [ \d.:kMGTPdh-]{74}/g;
const TRACE_TIME = String.raw`(?:\d\d:\d\d:\d\d\.\d{6} )?`;
const VERBOSE_REQUEST_LINE = new RegExp(String.raw`^${TRACE_TIME}> [A-Z]+ \S+ HTTP/`, "m");
const VERBOSE_HEAD = new RegExp(String.raw`^(?=${TRACE_TIME}> [A-Z]+ \S+ HTTP/)`, "m");
const VERBOSE_HEAD_END = new RegExp(`^${TRACE_TIME}< *\n`, "gm");
const VERBOSE_HEADER_LINE = new RegExp(`^${TRACE_TIME}<(?: (.*))?$`, "gm");
/** Standard output may be buffered, so these can interrupt a line of the body. */
const VERBOSE_NOTE = new RegExp(String.raw`${TRACE_TIME}(?:[{}] \[\d+ bytes data\]|\* [^\n"*]{0,300})\n`, "g");
const ERROR_MESSAGE = /curl: \(\d+\) [^\n"]{0,300}(?:\n|$)/g;

/** Returns the HTTP responses as `curl -si` prints them, with line feeds. */
export function normalizeCurlOutput(rawText: string): string {
  // An editor that converts line endings makes CR CR LF of a header's CR LF.
  const text = removeChunkFraming(rawText).replace(/\r\r\n|\r\n?/g, "\n");
  return removeVerboseLines(removeProgressMeters(text)).replace(ERROR_MESSAGE, "");
}

function removeChunkFraming(text: string): string {
  // A capture that begins within a word such as `created` starts with hexadecimal digits too.
  if (!/\n[\da-f]{1,8}\r?\n/i.test(text)) return text;
  const parts: string[] = [];
  let offset = 0;
  for (const { index: startOffset } of text.matchAll(CHUNKED_BODY_START)) {
    if (startOffset < offset) continue;
    const { body, length } = decodeChunks(text, startOffset);
    parts.push(text.slice(offset, startOffset), body);
    offset = startOffset + length;
  }
  return parts.join("") + text.slice(offset);
}

/** `length` is that of the framed body in `text`, which may end early. */
function decodeChunks(text: string, startOffset: number): { body: string; length: number } {
  const chunks: string[] = [];
  let offset = startOffset;
  // Fewer characters are a size line that was cut.
  while (text.length - offset > "ffffffff\r".length || text.includes("\n", offset)) {
    const [sizeLine = "", size = ""] = CHUNK_SIZE_LINE.exec(text.slice(offset, offset + 10)) ?? [];
    const byteCount = Number.parseInt(size, 16);
    offset += sizeLine.length;
    if (byteCount === 0) return { body: chunks.join(""), length: offset - startOffset };
    const chunk = Buffer.from(text.slice(offset, offset + byteCount)).toString("utf8", 0, byteCount);
    chunks.push(chunk);
    offset += chunk.length;
    if (!sizeLine || !"\r\n".startsWith(text.slice(offset, offset + 2)))
      throw new UserError("it has the chunk sizes of `curl --raw`, which do not match its text. Record without --raw");
    offset += 2;
  }
  return { body: chunks.join(""), length: text.length - startOffset };
}

function removeProgressMeters(text: string): string {
  const [preamble, ...transfers] = text.split(METER_HEADER);
  const removeMeter = (transfer: string): string => {
    const segments = transfer.split(METER_RECORD);
    // curl ends the last record with a line break.
    const lastSegment = segments.pop()?.replace(/^\n/, "");
    return segments.join("") + lastSegment;
  };
  return preamble + transfers.map(removeMeter).join("");
}

/** Keeps the `<` lines as the head. The `>` lines hold the request's credentials, and are dropped. */
function removeVerboseLines(text: string): string {
  if (!VERBOSE_REQUEST_LINE.test(text)) return text;
  const convertTransfer = (transfer: string): string => {
    const headEnd = transfer.matchAll(VERBOSE_HEAD_END).toArray().at(-1);
    if (!headEnd) return "";
    const bodyOffset = headEnd.index + headEnd[0].length;
    const headLines = transfer.slice(0, bodyOffset).matchAll(VERBOSE_HEADER_LINE);
    // curl prints no blank line after the status line of 100 Continue.
    const head = Array.from(headLines, ([, line = ""]) => `${line}\n`).join("");
    return head.replace(/^HTTP\S+ 1\d\d.*\n(?=HTTP)/m, "") + transfer.slice(bodyOffset).replace(VERBOSE_NOTE, "");
  };
  return text.split(VERBOSE_HEAD).map(convertTransfer).join("");
}
