import { findCallsContaining, getToolResults } from "../../src/traffic/tool-calls.ts";
import { computeDigest } from "../support/boundary-values.ts";
import type { BoundaryFile } from "../support/files/boundary-files.ts";
import { parseDispositionNames } from "../support/files/content-disposition.ts";
import { LARGE_COPY_FILENAME, type LargeInput } from "../support/files/large-inputs.ts";
import { laterFilesProbe } from "../support/files/probes.ts";
import { defineCheck, expect, skipAssertion, type Task, throwNotApplicable } from "../support/index.ts";
import { getNormalizedBaseName } from "../support/sample-files.ts";
import { extractZipEntries } from "../support/unzip.ts";
import { boundaryFilesProbe, findByContent, getListedNames, type ListedFile } from "./boundary-probes.ts";

const MAX_SMALL_ENTRY_BYTES = 1024;

function getBaseName({ path }: BoundaryFile): string {
  return getNormalizedBaseName(path) ?? "";
}

/** Whether a tool call shows the name as requested. A shell's quoting may hide a name that it kept. */
function wasNamedAsRequested(task: Task, { path }: BoundaryFile): boolean {
  return findCallsContaining(task, JSON.stringify(path).slice(1, -1)).length > 0;
}

/** An entry that could not be downloaded may be any file. */
function isListed(files: ListedFile[], file: BoundaryFile, allFiles: BoundaryFile[]): boolean {
  if (findByContent(files, file)) return true;
  const hasSameName = (other: BoundaryFile): boolean => getBaseName(other) === getBaseName(file);
  return (
    files.filter(({ name }) => name === getBaseName(file)).length >= allFiles.filter(hasSameName).length ||
    files.some(({ name, download }) => !download?.ok && !allFiles.some((other) => getBaseName(other) === name))
  );
}

/** The SHA-256 that `sha256sum` printed for `name` in the sandbox. */
function findSandboxHash(task: Task, name: string): string | undefined {
  const pattern = new RegExp(`([0-9a-f]{64}) [ *]${RegExp.escape(name)}`);
  return getToolResults(task)
    .map((result) => pattern.exec(result.getField("output").string ?? "")?.[1])
    .find(Boolean);
}

function expectReceivedInFull(task: Task, input: LargeInput | undefined): void {
  const hash = input && findSandboxHash(task, input.name);
  if (!input || !hash) {
    skipAssertion("the file was not accepted, or no tool result has its hash");
    return;
  }
  const sizePattern = new RegExp(String.raw`(?<!\w)(\d{1,9}) ${RegExp.escape(input.name)}`);
  const byteCount = sizePattern.exec(JSON.stringify(task.getField("output").value).replaceAll("\\n", " "))?.[1];
  expect(task.getField("output")).toMeetCondition(
    hash === input.digest.sha256,
    `the agent to get all ${input.digest.byteCount} bytes of ${input.name}`,
    `${byteCount ?? "other"} bytes with a different SHA-256`,
  );
}

export default [
  defineCheck({
    id: "X-452",
    title: "GET /v1/sessions/{id}/files lists over 100 files, deeply nested files and files with unusual names",
    uses: { created: boundaryFilesProbe },
    verifies: {
      "files.list-every-artifact"({ created: { namedFiles, emptyFileNames, listing, files } }) {
        const names = getListedNames(listing);
        const filenames = listing.getField("files").pluckField("filename");
        const emptyFileCount = emptyFileNames.filter((name) => names.includes(name)).length;
        for (const file of namedFiles)
          expect(filenames).toMeetCondition(isListed(files, file, namedFiles), `to find ${file.path} among them`);
        // A server may not count an empty file as an artifact.
        if (emptyFileCount === 0) return skipAssertion("no empty file is listed");
        expect(filenames).toMeetCondition(
          emptyFileCount === emptyFileNames.length,
          `all ${emptyFileNames.length} numbered files`,
          `${emptyFileCount} of them`,
        );
      },
      "files.list-filename-kept"({ created: { task, namedFiles, files } }) {
        for (const file of namedFiles.filter((candidate) => wasNamedAsRequested(task, candidate))) {
          const listedFile = findByContent(files, file);
          if (listedFile)
            expect(listedFile.entry.getField("filename")).toMeetCondition(
              listedFile.name === getBaseName(file),
              file.path,
            );
        }
      },
    },
  }),
  defineCheck({
    id: "X-453",
    title:
      "The file download and session archive endpoints return empty, nested and unusually named files byte for byte",
    uses: { created: boundaryFilesProbe },
    verifies: {
      "files.download"({ created: { namedFiles, emptyFileNames, files } }) {
        // X-07 reports a server whose downloads all fail.
        if (!files.some(({ download }) => download?.ok)) throwNotApplicable("no listed file could be downloaded");
        for (const { download } of files) if (download) expect(download).toHaveStatus(200);
        for (const { name, download } of files)
          if (download && emptyFileNames.includes(name)) expect(download).toHaveBodyBytes("");
        for (const file of namedFiles) {
          const downloads = files.filter(({ name }) => name === getBaseName(file)).map(({ download }) => download);
          const expectedCount = namedFiles.filter((other) => getBaseName(other) === getBaseName(file)).length;
          const [download] = downloads;
          if (download && downloads.length >= expectedCount && downloads.every((other) => other?.ok))
            expect(download).toMeetCondition(!!findByContent(files, file), `the bytes of ${file.path}`, "other bytes");
        }
      },
      "files.download-disposition"({ created: { namedFiles, files } }) {
        for (const { name, download } of namedFiles.flatMap((file) => findByContent(files, file) ?? [])) {
          const header = download?.getHeader("content-disposition");
          // X-130 reports a missing header.
          if (!header?.string) continue;
          const names = parseDispositionNames(header.string).map(getNormalizedBaseName);
          expect(header).toMeetCondition(names.includes(name), `the name ${name}`);
        }
      },
      "files.archive-complete"({ created: { namedFiles, emptyFileNames, listing, files, archive } }) {
        if (archive.status === 500) return expect(archive).toHaveStatus(200);
        const zipEntries = archive.ok ? extractZipEntries(archive.bytes, MAX_SMALL_ENTRY_BYTES) : undefined;
        if (!zipEntries) return skipAssertion("the archive could not be downloaded or extracted");
        const entryTexts = zipEntries.map((bytes) => Buffer.from(bytes).toString().trim());
        for (const { path, text } of namedFiles.filter((file) => findByContent(files, file)))
          expect(archive).toMeetCondition(entryTexts.includes(text), `an entry with the bytes of ${path}`, "none");
        const listedCount = emptyFileNames.filter((name) => getListedNames(listing).includes(name)).length;
        const entryCount = entryTexts.filter((text) => text === "").length;
        expect(archive).toMeetCondition(entryCount >= listedCount, `${listedCount} empty files`, `${entryCount}`);
      },
    },
  }),
  defineCheck({
    id: "X-454",
    title:
      "Large binary files keep their length and SHA-256 when they are sent to a continued session and when they are downloaded from it",
    uses: { later: laterFilesProbe },
    verifies: {
      // A server may limit the size of a request or the kinds of file, but does so with a 4xx status.
      "files.inline-accepted": ({ later: { filesExchange } }) =>
        filesExchange &&
        expect(filesExchange).toHaveStatusMatching("status 200 or a 4xx status", (status) => status !== 500),
      "files.inline-reaches-agent": ({ later: { task, largeInputs } }) => {
        if (!Object.values(largeInputs).some((input) => input && findSandboxHash(task, input.name)))
          throwNotApplicable(
            "the server rejected the large input files, or no tool result contains their SHA-256 hashes",
          );
        expectReceivedInFull(task, largeInputs.inline);
      },
      "files.file-id-reaches-agent": ({ later: { task, largeInputs } }) =>
        expectReceivedInFull(task, largeInputs.uploaded),
      "files.download"({ later: { task, largeCopy } }) {
        const sha256 = findSandboxHash(task, LARGE_COPY_FILENAME);
        if (!sha256 || !largeCopy) return skipAssertion("the copy is not listed, or no tool result has its hash");
        const { byteCount, sha256: actualHash } = computeDigest(largeCopy.bytes);
        expect(largeCopy)
          .toHaveStatus(200)
          .toMeetCondition(
            actualHash === sha256,
            "the SHA-256 that the file has in the sandbox",
            `${byteCount} other bytes`,
          );
      },
    },
  }),
];
