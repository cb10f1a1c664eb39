import { type RequestBody, SegmentedBody } from "../traffic/segmented-body.ts";

const MAX_CHUNK_COUNT = 64;
/** In UTF-8, a byte of at least this value starts a multi-byte character. */
const MIN_LEAD_BYTE = 0xc0;

export function isChunked(headers: Record<string, string>): boolean {
  return headers["transfer-encoding"] === "chunked";
}

/** Splits `body` into its segments, or else after its first byte and inside its multi-byte characters, so that no chunk can be decoded alone. */
export function* splitIntoChunks(body: RequestBody = ""): Generator<Uint8Array> {
  if (body instanceof SegmentedBody) return yield* body.segments;
  const bytes = Buffer.from(body);
  let start = 0;
  for (let index = 0, chunkCount = 1; index < bytes.length - 1 && chunkCount < MAX_CHUNK_COUNT; index++) {
    if (index > 0 && bytes.readUint8(index) < MIN_LEAD_BYTE) continue;
    yield bytes.subarray(start, index + 1);
    start = index + 1;
    chunkCount++;
  }
  yield bytes.subarray(start);
}
