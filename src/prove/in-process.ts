import { isChunked, splitIntoChunks } from "../http/chunked-body.ts";
import { raceWithAbort, type Transport } from "../http/transport.ts";
import { SegmentedBody } from "../traffic/segmented-body.ts";

/** Hands requests straight to a server's `fetch`, with no socket between. */
export function createInProcessTransport(fetch: (request: Request) => Promise<Response>): Transport {
  return {
    async send({ method, origin, path, headers, body, signal }) {
      const content =
        isChunked(headers) || body instanceof SegmentedBody ? ReadableStream.from(splitIntoChunks(body)) : body;
      const request = new Request(origin + path, { method, headers, body: content, signal, duplex: "half" });
      const response = await raceWithAbort(fetch(request), signal);
      return {
        status: response.status,
        headers: Object.fromEntries(response.headers),
        body: readBodyChunks(response, signal),
      };
    },
    close: async () => {},
  };
}

async function* readBodyChunks(response: Response, signal: AbortSignal): AsyncIterable<Uint8Array> {
  const reader = response.body?.getReader();
  if (!reader) return;
  const cancelReader = (): void => void reader.cancel().catch(() => {});
  signal.addEventListener("abort", cancelReader);
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) yield chunk.value;
  signal.throwIfAborted();
}
