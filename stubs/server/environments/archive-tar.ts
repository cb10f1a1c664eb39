import { constants } from "node:fs";
import type { ArchiveMember } from "./archive.ts";

const BLOCK_BYTES = 512;
const KIND_BY_TYPE_FLAG: Record<string, ArchiveMember["kind"]> = {
  "": "file",
  "0": "file",
  "7": "file",
  "5": "directory",
};

/** The members of a ustar, pax or GNU tar. Throws if the bytes are not one. */
export function readTar(tar: Buffer): ArchiveMember[] {
  const members: ArchiveMember[] = [];
  let longPath: string | undefined;
  for (const { header, bytes } of readEntries(tar)) {
    const type = readStringField(header, 156, 1);
    if (type === "L") longPath = readStringField(bytes, 0, bytes.length);
    else if (type === "x") longPath = /^\d+ path=(.*)$/m.exec(bytes.toString())?.[1];
    else if (type !== "g" && type !== "K") {
      const isExecutable = (readOctalField(header, 100, 8) & constants.S_IXUSR) !== 0;
      members.push({
        path: longPath ?? readPath(header),
        kind: KIND_BY_TYPE_FLAG[type] ?? "other",
        bytes,
        isExecutable,
      });
      longPath = undefined;
    }
  }
  return members;
}

function* readEntries(tar: Buffer): Generator<{ header: Buffer; bytes: Buffer }> {
  let offset = 0;
  do {
    const header = tar.subarray(offset, offset + BLOCK_BYTES);
    if (header.length < BLOCK_BYTES) throw new Error("truncated tar header");
    if (header.every((byte) => byte === 0)) return;
    if (readOctalField(header, 148, 8) !== computeChecksum(header))
      throw new Error("a tar header has a wrong checksum");
    const size = readOctalField(header, 124, 12);
    const bytes = tar.subarray(offset + BLOCK_BYTES, offset + BLOCK_BYTES + size);
    if (bytes.length !== size) throw new Error("truncated tar member");
    yield { header, bytes };
    offset += BLOCK_BYTES + Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES;
  } while (offset < tar.length);
}

function readPath(header: Buffer): string {
  const prefix = readStringField(header, 257, 6) === "ustar" ? readStringField(header, 345, 155) : "";
  return (prefix && `${prefix}/`) + readStringField(header, 0, 100);
}

/** The checksum's own eight bytes count as spaces. */
function computeChecksum(header: Buffer): number {
  return header.reduce((sum, byte, index) => sum + (index >= 148 && index < 156 ? 0x20 : byte), 0);
}

function readStringField(bytes: Buffer, start: number, length: number): string {
  return bytes.toString("utf8", start, start + length).replace(/\0.*/s, "");
}

function readOctalField(header: Buffer, start: number, length: number): number {
  return Number.parseInt(readStringField(header, start, length), 8);
}
