import { findCallsContaining } from "../../src/traffic/tool-calls.ts";
import { parseDispositionNames } from "../support/files/content-disposition.ts";
import { expectNosniffHeader, hasNosniffHeader } from "../support/files/nosniff.ts";
import {
  laterFilesProbe,
  previewsProbe,
  revisedCopiesProbe,
  revisedNoteProbe,
  sessionArchiveProbe,
  writtenFilesProbe,
} from "../support/files/probes.ts";
import { type Artifact, requireArtifacts, requireDownloadedArtifacts } from "../support/files/session-artifacts.ts";
import {
  defineCheck,
  type Exchange,
  expect,
  markOptional,
  skipAssertion,
  type Task,
  throwInconclusive,
  throwNotApplicable,
  UNSUPPORTED_ENDPOINT_STATUSES,
} from "../support/index.ts";
import { buildWriteFileStep, getNormalizedBaseName, type SampleFile } from "../support/sample-files.ts";
import { extractZipEntries } from "../support/unzip.ts";

function expectNosniff({ download }: Artifact): void {
  expectNosniffHeader(download);
}

/** An agent may write different bytes than requested, so bytes are compared only if its tool call shows them. */
function expectArtifactBytes(task: Task, { sample, entry, download }: Artifact): void {
  const listedSize = entry?.getField("bytes").number;
  expect(download).toHaveStatusMatching(`status 200 for the artifact ${sample.name}`, (status) => status === 200);
  const step = buildWriteFileStep(sample);
  const content = step.do === "writeFile" ? JSON.stringify(step.text).slice(1, -1) : sample.token;
  if (listedSize === sample.bytes.length && findCallsContaining(task, content).length > 0)
    expect(download).toHaveBodyBytes(sample.bytes);
  else if (listedSize !== undefined)
    expect(download.deriveValue("size in bytes", download.bytes.length)).toEqual(entry?.getField("bytes"));
  else expect(download).toMeetCondition(!download.isPresent, "the file's bytes, not JSON");
}

function isPdf(exchange: Exchange): boolean {
  return exchange.bytes.subarray(0, 1024).includes("%PDF-") && exchange.bytes.includes("%%EOF");
}

export default [
  defineCheck({
    id: "X-07",
    title: "An artifact download returns 200 with X-Content-Type-Options: nosniff",
    uses: { written: writtenFilesProbe },
    verifies: {
      "files.download": ({ written }) => expect(requireArtifacts(written)[0].download).toHaveStatus(200),
      "files.download-nosniff": ({ written }) => expectNosniff(requireArtifacts(written)[0]),
    },
  }),
  defineCheck({
    id: "X-130",
    title: "An artifact download returns the file's bytes, its Content-Type and its name in Content-Disposition",
    uses: { written: writtenFilesProbe, later: markOptional(laterFilesProbe) },
    verifies: {
      "files.download"({ written, later }) {
        requireDownloadedArtifacts(written);
        for (const { task, artifacts } of later ? [written, later] : [written]) {
          for (const artifact of artifacts) expectArtifactBytes(task, artifact);
        }
      },
      "files.download-content-type"({ written, later }) {
        for (const { sample, download } of [...requireDownloadedArtifacts(written), ...(later?.artifacts ?? [])]) {
          // Serving HTML as text/plain or application/octet-stream is a valid way to prevent script execution.
          const safeMediaTypes = sample.mediaType === "text/html" ? ["text/plain", "application/octet-stream"] : [];
          const isAllowedType = [sample.mediaType, ...safeMediaTypes].includes(download.mediaType ?? "");
          expect(download).atHeader("content-type").toMeetCondition(isAllowedType, sample.mediaType);
        }
      },
      "files.download-nosniff"({ written }) {
        const [first, ...others] = requireDownloadedArtifacts(written);
        // A header that is missing or wrong everywhere is reported by X-07.
        if (first && hasNosniffHeader(first.download)) others.forEach(expectNosniff);
      },
      "files.download-disposition"({ written }) {
        for (const { sample, download } of requireDownloadedArtifacts(written)) {
          const header = download.getHeader("content-disposition");
          expect(header).toMeetCondition(
            parseDispositionNames(header.string ?? "").some((name) =>
              name.includes(getNormalizedBaseName(sample.name) ?? ""),
            ),
            `the name ${sample.name}`,
          );
        }
      },
    },
  }),
  defineCheck({
    id: "X-131",
    title: "Artifact downloads and session archives have a UHP-Version header",
    uses: { written: writtenFilesProbe, archive: markOptional(sessionArchiveProbe) },
    verifies: {
      "lifecycle.version-header-on-download"({ written, archive }, { version }) {
        for (const exchange of [
          ...requireDownloadedArtifacts(written).map(({ download }) => download),
          archive?.exchange,
        ]) {
          if (exchange?.ok && !exchange.request.isLink) expect(exchange).atHeader("uhp-version").toEqual(version);
        }
      },
    },
  }),
  defineCheck({
    id: "X-132",
    title: "GET of an artifact's /pdf route returns a valid PDF, 501 preview_unavailable or 502 preview_failed",
    uses: { previews: previewsProbe },
    verifies: {
      "files.preview-unavailable"({ previews }) {
        for (const exchange of previews) {
          if (exchange.ok)
            expect(exchange).toMeetCondition(
              isPdf(exchange),
              "a PDF, or status 501 preview_unavailable",
              `${exchange.bytes.length} other bytes`,
            );
          else if (
            UNSUPPORTED_ENDPOINT_STATUSES.includes(exchange.status) ||
            exchange.errorCode === "preview_unavailable"
          ) {
            expect(exchange).toHaveError(501, "preview_unavailable");
          }
        }
      },
      "files.preview-failed"({ previews }) {
        const failedPreviews = previews.filter(
          ({ status, errorCode }) => [500, 502].includes(status) || errorCode === "preview_failed",
        );
        for (const exchange of failedPreviews) expect(exchange).toHaveError(502, "preview_failed");
        if (failedPreviews.length === 0)
          throwNotApplicable("no PDF conversion failed for the test file types, so preview_failed was not observed");
      },
    },
  }),
  defineCheck({
    id: "X-133",
    title: "GET /v1/sessions/{id}/files/archive returns a zip that contains every artifact",
    uses: { archive: sessionArchiveProbe },
    verifies: {
      "files.archive": ({ archive }) =>
        expect(archive.exchange).toHaveStatus(200).atHeader("content-type").toStartWith("application/zip"),
      "files.archive-complete"({ archive: { exchange, artifacts } }) {
        if (!exchange.ok) return skipAssertion("the archive download did not return 2xx");
        const sizes = artifacts.flatMap(({ sample, download }) => [sample.bytes.length, download.bytes.length]);
        const zipEntries = extractZipEntries(exchange.bytes, Math.max(...sizes));
        if (exchange.mediaType === "application/zip")
          expect(exchange).toMeetCondition(!!zipEntries, "a zip archive", "bytes that are not a valid zip archive");
        if (!zipEntries) return skipAssertion("the archive could not be extracted");
        // Entries are identified by content, because entry names are unspecified.
        for (const { sample, download } of artifacts.filter(({ download }) => download.ok)) {
          const hasEntry = zipEntries.some((bytes) => download.bytes.equals(bytes) || sample.bytes.equals(bytes));
          expect(exchange).toMeetCondition(hasEntry, `an entry with the bytes of ${sample.name}`, "none");
        }
      },
    },
  }),
  defineCheck({
    id: "X-134",
    title: "Downloading a file that a later task rewrote returns the new content",
    uses: { written: writtenFilesProbe, later: laterFilesProbe, revised: revisedNoteProbe, copies: revisedCopiesProbe },
    verifies: {
      "files.download"({ written, later, revised, copies }) {
        requireDownloadedArtifacts(written);
        const revisedNote =
          revised ??
          throwInconclusive(
            "the second task did not visibly rewrite any file in GET /v1/sessions/{id}/files. Set --model to a model that follows its prompt",
            later.task,
          );
        expect(revisedNote.download).toHaveStatus(200);
        // X-130 reports any other corruption of a download.
        const revisedFiles = [revisedNote, ...copies];
        for (const { download, sample } of revisedFiles.filter(({ download }) => !download.isWaitShortened)) {
          const containsToken = ({ token }: SampleFile): boolean => download.text.includes(token);
          const isStale =
            !containsToken(sample) &&
            written.artifacts.some((earlierArtifact) => containsToken(earlierArtifact.sample));
          expect(download).toMeetCondition(
            !isStale,
            `the content of ${sample.name} after a later task overwrote it`,
            "the content from the earlier task",
          );
        }
        // A cache may expire for each file separately, so only the full wait shows that a file stays stale.
        const pendingFile = revisedFiles.find(({ download }) => download.isWaitShortened);
        if (pendingFile)
          throwInconclusive(
            `${pendingFile.sample.name} still lacked its new content after a wait that was shortened because another check failed. Run --only X-134 to wait for --task-timeout`,
            pendingFile.download,
          );
      },
    },
  }),
];
