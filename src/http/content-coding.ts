import { pipeline, type Readable, type Transform } from "node:stream";
import { constants, createBrotliDecompress, createUnzip, createZstdDecompress } from "node:zlib";

/** What `fetch` and httpx offer. A server's compression middleware runs only for a client that sends this header. */
export const ACCEPT_ENCODING = "gzip, deflate, br, zstd";

/** Each coding allocates a decoder, so a server may not choose their number. */
const MAX_CODING_COUNT = 3;

/** `Z_SYNC_FLUSH` accepts an empty body, such as that of a 204. */
const createLenientUnzip = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });

const DECODER_FACTORIES = new Map<string, () => Transform>([
  ["gzip", createLenientUnzip],
  ["x-gzip", createLenientUnzip],
  ["deflate", createLenientUnzip],
  ["br", () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })],
  ["zstd", () => createZstdDecompress({ finishFlush: constants.ZSTD_e_flush })],
]);

/** Undefined if `coding` is not supported. */
export function createContentDecoder(coding: string): Transform | undefined {
  return DECODER_FACTORIES.get(coding.trim().toLowerCase())?.();
}

/** Removes the codings of `contentEncoding`, last first, as the chunks arrive. An unsupported coding is ignored. */
export function decodeBody(body: Readable, contentEncoding = ""): Readable {
  const codings = contentEncoding.split(",").slice(-MAX_CODING_COUNT);
  const decoders = codings.flatMap((coding) => createContentDecoder(coding) ?? []);
  // A failure reaches the reader through the decoder, which the pipeline destroys.
  return decoders.reduceRight<Readable>((source, decoder) => pipeline(source, decoder, () => {}), body);
}
