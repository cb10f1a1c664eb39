import { constants } from "node:fs";
import { gunzipSync } from "node:zlib";
import { unzipSync } from "fflate";
import { readTar } from "./archive-tar.ts";

/** One entry of an archive, with its path as written. Links and devices are `other`. */
export interface ArchiveMember {
  path: string;
  kind: "file" | "directory" | "other";
  bytes: Uint8Array;
  isExecutable: boolean;
}

const ZIP_MAGIC = Buffer.from("PK");
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);
const ZIP_DIRECTORY_END = Buffer.from("PK\x05\x06");
const ZIP_DIRECTORY_ENTRY = 0x02014b50;
const FILE_TYPE_BITS = 0o170000;
const REGULAR_FILE_TYPES = [0, 0o100000, 0o040000];

/** The members of a zip, a tar or a gzipped tar, unless they unpack to over `maxBytes`. Throws on anything else. */
export function readArchive(archive: Buffer, maxBytes: number): ArchiveMember[] | "too large" {
  const magicBytes = archive.subarray(0, 2);
  // A tar begins with its first member's name, which may itself begin with "PK".
  if (magicBytes.equals(ZIP_MAGIC) && archive.readUInt8(2) < 0x20) return readZip(archive, maxBytes);
  if (!magicBytes.equals(GZIP_MAGIC)) return readTar(archive);
  try {
    return readTar(gunzipSync(archive, { maxOutputLength: maxBytes }));
  } catch (error) {
    if (error instanceof RangeError) return "too large";
    throw error;
  }
}

function readZip(zip: Buffer, maxBytes: number): ArchiveMember[] | "too large" {
  const paths: string[] = [];
  let unpackedBytes = 0;
  const contents = unzipSync(zip, {
    filter({ name, size, originalSize }) {
      paths.push(name);
      unpackedBytes += Math.max(size, originalSize);
      return unpackedBytes <= maxBytes;
    },
  });
  if (unpackedBytes > maxBytes) return "too large";
  const modes = [...readZipFileModes(zip)];
  return paths.map((path, index) => {
    const regularKind = path.endsWith("/") ? "directory" : "file";
    const mode = modes[index] ?? 0;
    const kind = REGULAR_FILE_TYPES.includes(mode & FILE_TYPE_BITS) ? regularKind : "other";
    return { path, kind, bytes: Buffer.from(contents[path] ?? []), isExecutable: (mode & constants.S_IXUSR) !== 0 };
  });
}

/** The Unix mode of each entry. It is what marks a link or an executable, and fflate does not report it. */
function* readZipFileModes(zip: Buffer): Generator<number> {
  let offset = zip.readUInt32LE(zip.lastIndexOf(ZIP_DIRECTORY_END) + 16);
  while (zip.readUInt32LE(offset) === ZIP_DIRECTORY_ENTRY) {
    yield zip.readUInt16LE(offset + 40);
    offset += 46 + zip.readUInt16LE(offset + 28) + zip.readUInt16LE(offset + 30) + zip.readUInt16LE(offset + 32);
  }
}
