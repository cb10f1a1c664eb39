/** Source files whose paths and media types a framework or a database treats specially. */

import {
  BOUNDARY_DEPTHS,
  BOUNDARY_FILE_NAMES,
  buildBinaryContent,
  buildNestedPath,
} from "../support/boundary-values.ts";
import {
  buildFilePath,
  findTreeEntry,
  getEntryPath,
  getTreePaths,
  putBytes,
  readFileTree,
} from "../support/environments/source-files.ts";
import { createEnvironment, requireBackendAvailable } from "../support/environments/test-environment.ts";
import { isRejectedByPolicy } from "../support/errors/rejections.ts";
import { defineCheck, defineProbe, type Exchange, expect, requireSuccess, skipAssertion } from "../support/index.ts";
import { writtenSourceFilesProbe } from "./file-probes.ts";

const { spaces, multibyte, consecutiveDots, upperCase, urlSyntax, punctuation, leadingDash, long } =
  BOUNDARY_FILE_NAMES;

/** As a SQL LIKE pattern or a regular expression, this also matches `lib-a-b`. */
const DELETED_DIRECTORY = "lib_a.b";
const DELETED_FILE = `docs/${multibyte}`;
/** A server or a firewall may reject these. If it accepts one, it must store it under that name. */
const OPTIONAL_PATHS = [urlSyntax, punctuation, leadingDash, long, "a%20b.txt", "why?.txt"];
const SOURCE_FILES = [
  ...[
    ...[spaces, consecutiveDots, upperCase, "c++.txt", "..data/a.txt", DELETED_FILE, ...OPTIONAL_PATHS],
    ...[`${DELETED_DIRECTORY}/deep/a.txt`, "lib-a-b/a.txt", "lib_a-b/a.txt", "lib-a.b/a.txt"],
    // The last segments are also route names.
    ...["src/files/build", buildNestedPath("deepest.txt", BOUNDARY_DEPTHS.past10)],
  ].map((path) => ({ path, type: "application/octet-stream" })),
  { path: "form.bin", type: "application/x-www-form-urlencoded" },
  { path: "malformed.json", type: "application/json" },
  { path: "latin1.txt", type: "text/plain" },
].map((file, index) => ({ ...file, bytes: buildBinaryContent(40 + index, file.path) }));

const boundaryFilesProbe = defineProbe({
  reads: { control: writtenSourceFilesProbe },
  async run(server, { control }) {
    for (const { put } of control.files) requireSuccess(put, "environments.file-put");
    const environment = await createEnvironment(server, "paths");
    const files = [];
    for (const file of SOURCE_FILES) {
      const requestPath = buildFilePath(environment, file.path);
      const putExchange = requireBackendAvailable(await putBytes(server, requestPath, file.bytes, file.type));
      files.push({ ...file, put: putExchange, read: await server.get(requestPath) });
    }
    const tree = await readFileTree(server, environment);
    // A server that caches the summary does so on this read.
    await server.get(environment.path);
    const deletions: Exchange[] = [];
    for (const path of [DELETED_DIRECTORY, DELETED_FILE])
      deletions.push(await server.delete(buildFilePath(environment, path)));
    const treeAfterDelete = await readFileTree(server, environment);
    return { files, tree, deletions, treeAfterDelete, objectAfterDelete: await server.get(environment.path) };
  },
});

function getTreeFilePaths(tree: Exchange): string[] {
  return tree
    .getField("entries")
    .filterItems("dir", false)
    .flatMap((entry) => getEntryPath(entry) ?? []);
}

export default [
  defineCheck({
    id: "EN-580",
    title:
      "PUT, GET and DELETE /v1/environments/{id}/files/{path} address the correct file when the path is deep, non-ASCII or contains punctuation",
    uses: { source: boundaryFilesProbe },
    verifies: {
      "environments.file-put"({ source }) {
        for (const { path, put } of source.files) {
          if (OPTIONAL_PATHS.includes(path) && isRejectedByPolicy(put))
            skipAssertion("the server rejected an unusual file name");
          else expect(put).toHaveSuccessStatus();
        }
      },
      "environments.file-bytes-preserved"({ source }) {
        for (const { read, bytes } of source.files.filter(({ put }) => put.ok))
          expect(read).toHaveStatus(200).toHaveBodyBytes(bytes);
      },
      "environments.files-tree"({ source }) {
        for (const { path, bytes } of source.files.filter(({ put }) => put.ok))
          expect(findTreeEntry(source.tree, path)).toBeDefined().toMatchFieldsIfPresent({ bytes: bytes.length });
      },
      "environments.directory-delete"({ source: { tree, deletions, treeAfterDelete } }) {
        const listedPaths = getTreeFilePaths(tree);
        const deletedPaths = listedPaths.filter(
          (path) => path === DELETED_FILE || path.startsWith(`${DELETED_DIRECTORY}/`),
        );
        if (deletedPaths.length < deletions.length) return skipAssertion("the paths to delete were not in the tree");
        for (const exchange of deletions) expect(exchange).toHaveSuccessStatus();
        for (const path of listedPaths) {
          if (deletedPaths.includes(path)) expect(getTreePaths(treeAfterDelete)).notToContain(path);
          else expect(getTreePaths(treeAfterDelete)).toContain(path);
        }
      },
      "environments.files-summary"({ source: { files, tree, treeAfterDelete, objectAfterDelete } }) {
        const storedFiles = files.filter(({ put }) => put.ok);
        if (!storedFiles.every(({ path }) => findTreeEntry(tree, path).isPresent))
          return skipAssertion("the tree lacks a file that was stored");
        const remainingFiles = storedFiles.filter(({ path }) => findTreeEntry(treeAfterDelete, path).isPresent);
        expect(objectAfterDelete.getField("files")).toMatchFieldsIfPresent({
          count: remainingFiles.length,
          bytes: remainingFiles.reduce((sum, { bytes }) => sum + bytes.length, 0),
        });
      },
    },
  }),
];
