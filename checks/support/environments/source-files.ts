/** Writes and reads an environment's source files. */

import { percentEncode } from "../../../src/common/address.ts";
import type { RequestBody } from "../../../src/traffic/segmented-body.ts";
import { type Exchange, type ObservedValue, requireSuccess, type TargetClient, throwBlocked } from "../index.ts";
import { requireBackendSuccess, type TestEnvironment } from "./test-environment.ts";

/** Maps each path to its content. */
export type FileContentsByPath = Record<string, string | Uint8Array>;

export function buildFilePath(environment: TestEnvironment, name: string): string {
  return `${environment.path}/files/${name.split("/").map(percentEncode).join("/")}`;
}

export function putBytes(
  server: TargetClient,
  requestPath: string,
  body: RequestBody,
  type = "application/octet-stream",
): Promise<Exchange> {
  return server.send({ method: "PUT", path: requestPath, body, headers: { "content-type": type } });
}

/** Writes sequentially, because UHP does not require support for concurrent writes to a source tree. */
export async function putFiles(
  server: TargetClient,
  environment: TestEnvironment,
  files: FileContentsByPath,
): Promise<void> {
  for (const [name, body] of Object.entries(files)) {
    requireBackendSuccess(await putBytes(server, buildFilePath(environment, name), body), "environments.file-put");
  }
}

export function sendArchive(
  server: TargetClient,
  environment: TestEnvironment,
  { body, type }: { body: RequestBody; type: string },
  query = "",
): Promise<Exchange> {
  return server.send({
    method: "POST",
    path: `${environment.path}/import${query}`,
    body,
    headers: { "content-type": type },
  });
}

export function readFileTree(server: TargetClient, environment: TestEnvironment): Promise<Exchange> {
  return server.get(`${environment.path}/files`);
}

/** Returns the entry's path without the trailing slash that a directory may have. */
export function getEntryPath(entry: ObservedValue): string | undefined {
  return entry.getField("path").string?.replace(/\/$/, "");
}

function requireTreeEntries(tree: Exchange): ObservedValue {
  const entries = requireSuccess(tree, "environments.files-tree").getField("entries");
  return Array.isArray(entries.value) ? entries : throwBlocked("environments.files-tree", entries, "an array");
}

export function getTreePaths(tree: Exchange): ObservedValue {
  return requireTreeEntries(tree).deriveValue("paths", requireTreeEntries(tree).getItems().map(getEntryPath));
}

/** All paths as one string, for substring assertions. */
export function joinTreePaths(tree: Exchange): ObservedValue {
  return tree.deriveValue("paths", String(getTreePaths(tree).value));
}

export function findTreeEntry(tree: Exchange, name: string): ObservedValue {
  const entries = requireTreeEntries(tree);
  return entries.getItems().find((entry) => getEntryPath(entry) === name) ?? entries.deriveMember(name, undefined);
}
