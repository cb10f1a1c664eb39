import { randomUUID } from "node:crypto";
import { createReadStream, type Stats } from "node:fs";
import { access, constants, mkdir, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join, resolve, sep } from "node:path";
import { getSystemErrorMap } from "node:util";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { MIB } from "./limits.ts";
import { UserError } from "./user-error.ts";

/** The text of a file or of standard input: UTF-8, or the encoding that its byte order mark names. */
export function readText(source: string | AsyncIterable<Uint8Array>, limitMiB: number): Promise<string> {
  return wrapFileError(`Cannot read ${typeof source === "string" ? source : "standard input"}`, async () => {
    const limitError = new Error(`it is over the limit of ${limitMiB} MiB`);
    if (typeof source === "string" && (await stat(source)).size > limitMiB * MIB) throw limitError;
    // A pipe or a device has no size, so the limit applies to the bytes read. Untouched pages of `bytes` cost no memory.
    const bytes = Buffer.allocUnsafe(limitMiB * MIB);
    let length = 0;
    for await (const chunk of typeof source === "string" ? createReadStream(source, { highWaterMark: MIB }) : source) {
      if (length + chunk.length > bytes.length) throw limitError;
      bytes.set(chunk, length);
      length += chunk.length;
    }
    return legacyHookDecode(bytes.subarray(0, length));
  });
}

/** Rejects a path that `writeFileAtomically` would fail on. It leaves no file or directory behind. */
export function assertWritable(path: string): Promise<void> {
  return wrapFileError(`Cannot write ${path}`, async () => {
    const existingStats = await statIfExists(path);
    if (existingStats?.isDirectory() || path.endsWith(sep)) throw new Error("it is a directory. Specify a file path");
    if (existingStats) await access(path, constants.W_OK);
    if (existingStats && !existingStats.isFile()) return;
    const testFilePath = buildTempFilePath(await findExistingAncestor(await resolveRealPath(path)));
    await writeFile(testFilePath, "");
    await rm(testFilePath);
  });
}

/** Creates parent directories as needed. A reader sees the old file or the new one, never a partial write. */
export function writeFileAtomically(path: string, text: string): Promise<void> {
  return wrapFileError(`Cannot write ${path}`, async () => {
    const existingStats = await statIfExists(path);
    // A rename would replace a device or a pipe instead of writing to it.
    if (existingStats && !existingStats.isFile()) return writeFile(path, text);
    const destination = await resolveRealPath(path);
    const tempFilePath = buildTempFilePath(dirname(destination));
    await mkdir(dirname(destination), { recursive: true });
    try {
      await writeFile(tempFilePath, text, { mode: existingStats?.mode });
      await rename(tempFilePath, destination);
    } finally {
      await rm(tempFilePath, { force: true });
    }
  });
}

/** The absolute path, through any symbolic link. */
export function resolveRealPath(path: string): Promise<string> {
  return realpath(path).catch(() => resolve(path));
}

function statIfExists(path: string): Promise<Stats | null> {
  return stat(path).catch((error: NodeJS.ErrnoException) => (error.code === "ENOENT" ? null : Promise.reject(error)));
}

async function findExistingAncestor(path: string): Promise<string> {
  const parent = dirname(path);
  return parent === path || (await statIfExists(parent)) ? parent : findExistingAncestor(parent);
}

function buildTempFilePath(directory: string): string {
  return join(directory, `.uhp-${randomUUID()}.tmp`);
}

async function wrapFileError<Result>(errorPrefix: string, action: () => Promise<Result>): Promise<Result> {
  try {
    return await action();
  } catch (error) {
    const { errno = 0, message } = error as NodeJS.ErrnoException;
    throw new UserError(`${errorPrefix}: ${getSystemErrorMap().get(errno)?.[1] ?? message}.`, { cause: error });
  }
}
