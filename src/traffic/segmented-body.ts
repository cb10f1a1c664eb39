/**
 * A large request body that is sent one segment after another and never concatenated. Its segments may share one
 * buffer, so its length costs no memory. Reports state only that length.
 */
export class SegmentedBody {
  readonly segments: readonly Uint8Array[];
  readonly length: number;

  constructor(segments: readonly Uint8Array[]) {
    this.segments = segments;
    this.length = segments.reduce((byteCount, segment) => byteCount + segment.length, 0);
  }
}

export type RequestBody = string | Uint8Array | SegmentedBody;

export function getByteLength(body: RequestBody = ""): number {
  return typeof body === "string" ? Buffer.byteLength(body) : body.length;
}

export function copyBodyBytes(body: RequestBody = ""): Buffer {
  return body instanceof SegmentedBody ? Buffer.concat(body.segments) : Buffer.from(body);
}
