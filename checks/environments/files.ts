import { findTreeEntry, getEntryPath, getTreePaths, joinTreePaths } from "../support/environments/source-files.ts";
import { requireBackendAvailable } from "../support/environments/test-environment.ts";
import { defineCheck, type Exchange, expect, requireSuccess, skipAssertion } from "../support/index.ts";
import {
  BINARY_FILE,
  createDirectoryProbe,
  deleteFilesProbe,
  largeFileProbe,
  type PathDeletion,
  pathTraversalProbe,
  SAMPLE_FILES,
  writtenSourceFilesProbe,
} from "./file-probes.ts";

const EXPECTED_DIRECTORIES = ["assets", "assets/deep", "config"];
const EXPECTED_FILES_SUMMARY = {
  count: SAMPLE_FILES.length,
  bytes: SAMPLE_FILES.reduce((sum, { bytes }) => sum + bytes.length, 0),
};
/** A proxy may normalize or reject a path with `..` before the server receives it. */
const ESCAPE_STATUSES = [400, 404, 422];

function requireStoredFiles<File extends { put: Exchange }>(files: File[]): File[] {
  for (const { put } of files) requireSuccess(put, "environments.file-put");
  return files;
}

function expectPathField(exchange: Exchange, name: string): void {
  if (exchange.getField("path").isPresent)
    expect(exchange.getField("path")).toMeetCondition(getEntryPath(exchange) === name, JSON.stringify(name));
  else skipAssertion("the response has no path field");
}

function expectPathDeleted({ name, exchange, tree }: PathDeletion, remainingPath: string): void {
  expect(exchange).toHaveStatus(200).toMatchFieldsIfPresent({ deleted: true });
  expectPathField(exchange, name);
  if (exchange.ok) expect(getTreePaths(tree)).notToContain(name).toContain(remainingPath);
  else skipAssertion("the DELETE did not return 2xx");
}

export default [
  defineCheck({
    id: "EN-02",
    title: "PUT, GET and DELETE /v1/environments/{id}/files/{path} preserve bytes, and reject a path outside the root",
    uses: { written: writtenSourceFilesProbe, traversals: pathTraversalProbe, deletions: deleteFilesProbe },
    verifies: {
      "environments.file-put environments.file-get environments.file-bytes-preserved"({ written }) {
        for (const { put, read, bytes } of written.files.filter(({ name }) => name === BINARY_FILE.name)) {
          expect(put).toHaveStatus(200);
          expect(read).toHaveStatus(200).toHaveBodyBytes(bytes);
        }
      },
      "environments.files-tree"({ written: { tree } }) {
        expect(tree).toHaveStatus(200).toMatchSchema("EnvironmentFileList");
        expect(getTreePaths(tree)).toContain(BINARY_FILE.name).toContain("assets/deep");
      },
      "environments.path-escape-refused"({ traversals }) {
        for (const exchange of traversals.urlExchanges.slice(0, 1)) expect(exchange).toHaveStatus(...ESCAPE_STATUSES);
      },
      "environments.directory-delete"({ deletions: { directory } }) {
        expect(directory.exchange).toHaveStatus(200);
        expect(getTreePaths(directory.tree)).notToContain(directory.name).notToContain(BINARY_FILE.name);
      },
    },
  }),
  defineCheck({
    id: "EN-110",
    title: "PUT /v1/environments/{id}/files/{path} stores binary, BOM, CRLF, JSON and empty content byte for byte",
    uses: { written: writtenSourceFilesProbe },
    verifies: {
      "environments.file-put"({ written }) {
        for (const { put, name, bytes } of written.files) {
          expect(put).toHaveStatus(200).toMatchFieldsIfPresent({ path: name, bytes: bytes.length, dir: false });
        }
      },
      "environments.file-get"({ written }) {
        for (const { read } of requireStoredFiles(written.files))
          expect(read).toHaveStatus(200).atHeader("content-type").toBeNonEmpty();
      },
      "environments.file-bytes-preserved"({ written }) {
        for (const { read, bytes } of requireStoredFiles(written.files))
          expect(requireSuccess(read, "environments.file-get")).toHaveBodyBytes(bytes);
      },
    },
  }),
  defineCheck({
    id: "EN-111",
    title:
      "GET /v1/environments/{id}/files lists every file and directory, and the environment reports files.count and files.bytes",
    uses: { written: writtenSourceFilesProbe },
    verifies: {
      "environments.files-tree"({ written: { files, tree } }) {
        for (const { name, bytes } of requireStoredFiles(files)) {
          expect(findTreeEntry(tree, name))
            .toMatchFields({ dir: false })
            .toMatchFieldsIfPresent({ bytes: bytes.length });
        }
        expect(tree).toMatchFieldsIfPresent(EXPECTED_FILES_SUMMARY);
      },
      "environments.file-put-makes-directories"({ written: { files, tree } }) {
        requireStoredFiles(files);
        for (const name of EXPECTED_DIRECTORIES) expect(findTreeEntry(tree, name)).atField("dir").toEqual(true);
      },
      "environments.files-summary"({ written: { files, object } }) {
        requireStoredFiles(files);
        expect(object.getField("files")).toMatchFieldsIfPresent(EXPECTED_FILES_SUMMARY);
      },
    },
  }),
  defineCheck({
    id: "EN-112",
    title:
      "In an environment, POST /directories creates a directory, and DELETE /files/{path} removes a path or returns 404 if it does not exist",
    uses: { directory: createDirectoryProbe, deletions: deleteFilesProbe },
    verifies: {
      "environments.directory-create"({ directory: { createDirectoryExchange, tree } }) {
        expect(createDirectoryExchange).toHaveStatus(200).toMatchFieldsIfPresent({ dir: true });
        expectPathField(createDirectoryExchange, "brand/logos");
        if (createDirectoryExchange.ok) expect(findTreeEntry(tree, "brand/logos")).atField("dir").toEqual(true);
        else skipAssertion("the request that creates the directory did not return 2xx");
      },
      "environments.file-delete": ({ deletions }) => expectPathDeleted(deletions.file, "config"),
      "environments.directory-delete"({ deletions: { directory, nestedFileRead } }) {
        expectPathDeleted(directory, "assets.txt");
        if (directory.exchange.ok) expect(nestedFileRead).toHaveClientErrorStatus();
        else skipAssertion("the DELETE did not return 2xx");
      },
      "environments.file-missing"({ deletions }) {
        for (const exchange of deletions.missing)
          expect(exchange).toHaveStatus(404).atField("error").toHaveType("object");
      },
    },
  }),
  defineCheck({
    id: "EN-113",
    title:
      "An environment's /files/{path} and /directories endpoints return 4xx for a path outside the environment's root, and create nothing",
    uses: { traversals: pathTraversalProbe },
    verifies: {
      "environments.path-escape-refused"({ traversals: { name, urlExchanges, bodyExchanges, tree } }) {
        for (const exchange of urlExchanges) expect(exchange).toHaveStatus(...ESCAPE_STATUSES);
        for (const exchange of bodyExchanges) expect(exchange).toHaveError(422, "environment_invalid");
        expect(joinTreePaths(tree)).notToContain(name);
      },
    },
  }),
  defineCheck({
    id: "EN-114",
    title: "PUT /v1/environments/{id}/files/{path} with a large file stores all of it or returns 413 file_too_large",
    uses: { large: largeFileProbe },
    verifies: {
      "environments.file-never-truncated"({ large: { read, expectedBytes, wasRejected } }) {
        if (wasRejected && read.status === 404) return;
        expect(requireSuccess(read, "environments.file-get")).toHaveBodyBytes(expectedBytes);
      },
      "environments.file-too-large"({ large: { rejection } }) {
        if (!rejection) return skipAssertion("no oversized file was rejected");
        expect(requireBackendAvailable(rejection.put))
          .toHaveError(413, "file_too_large")
          .atField("error.detail.max_bytes")
          .toBeBetween(1, rejection.size);
      },
      "environments.import-too-large"({ large: { imported } }) {
        if (imported?.ok === false) expect(requireBackendAvailable(imported)).toHaveError(413, "file_too_large");
      },
    },
  }),
];
