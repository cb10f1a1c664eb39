import { type UnzipFileInfo, unzipSync } from "fflate";
import { LIMITS } from "../../src/common/limits.ts";

/** The contents of a zip's entries, except those that exceed the download limit. Undefined for an invalid zip. */
export function extractZipEntries(
  bytes: Uint8Array,
  maxEntryBytes = Number.POSITIVE_INFINITY,
): Uint8Array[] | undefined {
  let remainingBytes: number = LIMITS.downloadBytes;
  // An entry is inflated into a buffer of its declared size, so a false size cannot bypass the limit.
  const reserveEntryBytes = ({ size, originalSize }: UnzipFileInfo): boolean => {
    const requiredBytes = Math.max(size, originalSize);
    if (requiredBytes > remainingBytes || originalSize > maxEntryBytes) return false;
    remainingBytes -= requiredBytes;
    return true;
  };
  try {
    return Object.values(unzipSync(bytes, { filter: reserveEntryBytes }));
  } catch {
    return undefined;
  }
}
