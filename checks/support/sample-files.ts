import type { Step } from "../../src/common/prompt.ts";
import { createNonce } from "../../src/driver/run-tag.ts";

/** A file that the suite sends, or asks an agent to write. */
export interface SampleFile {
  name: string;
  mediaType: string;
  bytes: Buffer<ArrayBuffer>;
  /** Identifies the content where it is quoted: a substring of its text, or its base64. */
  token: string;
}

/** One pixel. Its bytes are not UTF-8, and hold a CRLF and zeros. */
const PNG_BASE64 = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

export function buildImageSample(name: string): SampleFile {
  return { name, mediaType: "image/png", bytes: Buffer.from(PNG_BASE64, "base64"), token: PNG_BASE64 };
}

export function buildTextSample(
  name: string,
  mediaType = "text/plain",
  wrapToken = (token: string) => token,
): SampleFile {
  const token = createNonce();
  return { name, mediaType, bytes: Buffer.from(wrapToken(token)), token };
}

export function buildDataUrl({ mediaType, bytes }: Pick<SampleFile, "mediaType" | "bytes">): string {
  return `data:${mediaType};base64,${bytes.toString("base64")}`;
}

export function buildWriteFileStep({ name, bytes, token }: SampleFile): Step {
  return token === PNG_BASE64
    ? { do: "writeBytes", path: name, base64: token }
    : { do: "writeFile", path: name, text: bytes.toString() };
}

export function buildReadFileStep({ name }: SampleFile): Step {
  return { do: "readFile", path: name };
}

/** A server may give a file's path or only its last segment, in either Unicode form. */
export function getNormalizedBaseName(filename: string | undefined): string | undefined {
  return filename?.split("/").at(-1)?.normalize();
}
