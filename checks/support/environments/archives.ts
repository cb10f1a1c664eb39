import { posix } from "node:path";
import { Zip, ZipDeflate, type ZipOptions, type Zippable, zipSync } from "fflate";

/** Maps each path to file content or a link. A path that ends in a slash is a directory. */
export type ArchiveMembers = Record<string, string | Uint8Array | { linkTo: string; isHardLink?: boolean }>;

export interface Archive {
  body: Uint8Array;
  type: string;
}

/** How a tar stores a path of more than 100 bytes. `pax` also starts with a global header, as `git archive` does. */
type TarFormat = "ustar" | "pax" | "gnu";

export const TAR_MEDIA_TYPE = "application/x-tar";
const TAR_BLOCK_BYTES = 512;
const TAR_NAME_BYTES = 100;
const ZIP_OS_UNIX = 3;
const ZIP_SYMLINK_ATTRIBUTES = 0o120777 * 0x10000;

function isLink(member: ArchiveMembers[string]): member is { linkTo: string; isHardLink?: boolean } {
  return typeof member === "object" && "linkTo" in member;
}

export function createZipArchive(members: ArchiveMembers, options?: ZipOptions): Archive {
  const entries = Object.entries(members).map(([name, member]): [string, Zippable[string]] => [
    name,
    isLink(member)
      ? [Buffer.from(member.linkTo), { os: ZIP_OS_UNIX, attrs: ZIP_SYMLINK_ATTRIBUTES }]
      : Buffer.from(member),
  ]);
  return { body: zipSync(Object.fromEntries(entries), options), type: "application/zip" };
}

/** A zip whose sizes follow each member in a data descriptor, as Go, Java and the macOS Finder write them. */
export function createStreamedZipArchive(files: Record<string, string | Uint8Array>): Archive {
  const chunks: Uint8Array[] = [];
  const zip = new Zip((_, chunk) => chunks.push(chunk));
  for (const [name, content] of Object.entries(files)) {
    const member = new ZipDeflate(name);
    zip.add(member);
    member.push(Buffer.from(content), true);
  }
  zip.end();
  return { body: Buffer.concat(chunks), type: "application/zip" };
}

/** Every member has mode 755. */
export function createTarArchive(members: ArchiveMembers, format?: TarFormat): Archive {
  return { body: Buffer.concat(buildTarSegments(members, format)), type: TAR_MEDIA_TYPE };
}

/** The bytes of a tar archive, in order. The members' buffers are not copied. */
export function buildTarSegments(members: ArchiveMembers, format: TarFormat = "ustar"): Uint8Array[] {
  const globalHeader =
    format === "pax" ? buildTarEntry("pax_global_header", "g", formatPaxRecord("comment", "0".repeat(40))) : [];
  const blocks = Object.entries(members).flatMap(([name, member]) => {
    const options = { isGnu: format === "gnu" };
    if (isLink(member))
      return buildTarEntry(name, member.isHardLink ? "1" : "2", "", { ...options, linkTo: member.linkTo });
    const typeFlag = name.endsWith("/") ? "5" : "0";
    if (Buffer.byteLength(name) <= TAR_NAME_BYTES) return buildTarEntry(name, typeFlag, member, options);
    if (format === "ustar")
      return buildTarEntry(posix.basename(name), typeFlag, member, { prefix: posix.dirname(name) });
    const longNameEntry =
      format === "gnu"
        ? buildTarEntry("././@LongLink", "L", `${name}\0`, options)
        : buildTarEntry("PaxHeader/member", "x", formatPaxRecord("path", name));
    return [...longNameEntry, ...buildTarEntry(name, typeFlag, member, options)];
  });
  return [...globalHeader, ...blocks, Buffer.alloc(2 * TAR_BLOCK_BYTES)];
}

/** A record starts with its own length in bytes, which includes those digits. */
function formatPaxRecord(key: string, value: string): string {
  const record = ` ${key}=${value}\n`;
  const byteCount = Buffer.byteLength(record);
  return `${byteCount + String(byteCount + String(byteCount).length).length}${record}`;
}

function buildTarEntry(
  name: string,
  typeFlag: string,
  content: string | Uint8Array,
  { linkTo = "", prefix = "", isGnu = false } = {},
): Uint8Array[] {
  const formatOctal = (value: number, width: number): string => `${value.toString(8).padStart(width - 1, "0")}\0`;
  const bytes = typeof content === "string" ? Buffer.from(content) : content;
  const [mode, owner, size, time, blankChecksum] = [
    formatOctal(0o755, 8),
    formatOctal(0, 8),
    formatOctal(bytes.length, 12),
    formatOctal(1_700_000_000, 12),
    " ".repeat(8),
  ];
  const header = Buffer.alloc(TAR_BLOCK_BYTES);
  header.write(name, 0, TAR_NAME_BYTES);
  header.write([mode, owner, owner, size, time, blankChecksum, typeFlag, linkTo].join(""), TAR_NAME_BYTES);
  header.write(isGnu ? "ustar  " : "ustar\u000000", 257);
  header.write(prefix, 345);
  const checksum = header.reduce((sum, byte) => sum + byte);
  header.write(formatOctal(checksum, 7), 148);
  return [header, bytes, Buffer.alloc((TAR_BLOCK_BYTES - (bytes.length % TAR_BLOCK_BYTES)) % TAR_BLOCK_BYTES)];
}
