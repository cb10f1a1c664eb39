import { Readable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import type { Dispatcher } from "undici";
import { TIMEOUTS_MS } from "../common/limits.ts";
import { getByteLength, SegmentedBody } from "../traffic/segmented-body.ts";
import { isChunked, splitIntoChunks } from "./chunked-body.ts";
import type { WireRequest } from "./transport.ts";

/** The undici options for `request`. The headers are a copy, because the proxy agent writes into them. */
export function encodeRequest(request: WireRequest): Dispatcher.RequestOptions {
  const { method, origin, path, signal, waitForRelease, body } = request;
  // undici rejects this header, and sets it itself for a streamed body with no length.
  const { "transfer-encoding": _, ...headers } = request.headers;
  const hasChunks = isChunked(request.headers);
  const isStreamed = waitForRelease !== undefined || hasChunks || body instanceof SegmentedBody;
  if (isStreamed && !hasChunks) headers["content-length"] = String(getByteLength(body));

  // undici reads a streamed body only once it is connected, and writes the headers with the first chunk.
  async function* generateChunks(): AsyncIterable<string | Uint8Array> {
    await waitForRelease?.();
    for (const chunk of hasChunks || body instanceof SegmentedBody ? splitIntoChunks(body) : [body ?? ""]) {
      yield chunk;
      // A server merges the chunks that arrive together.
      if (hasChunks) await setTimeout(TIMEOUTS_MS.chunkInterval);
    }
  }
  return {
    method,
    origin,
    path,
    signal,
    headers: request.capitalizesHeaderNames ? capitalizeNames(headers) : headers,
    body: isStreamed ? Readable.from(generateChunks()) : body,
  };
}

function capitalizeNames(headers: Record<string, string>): Record<string, string> {
  const capitalize = (name: string): string => name.replace(/^uhp|\b[a-z]/g, (match) => match.toUpperCase());
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [capitalize(name), value]));
}
