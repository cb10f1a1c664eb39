import { getAnnotations, getFileCitations } from "../../src/traffic/citations.ts";
import {
  citedDownloadsProbe,
  laterDownloadsProbe,
  laterFilesProbe,
  writtenFilesProbe,
} from "../support/files/probes.ts";
import {
  findListingEntry,
  type RequestedFile,
  requireArtifacts,
  type SessionArtifacts,
} from "../support/files/session-artifacts.ts";
import { wasFileWritten } from "../support/files/write-evidence.ts";
import {
  defineCheck,
  expect,
  markOptional,
  type ObservedValue,
  requireSuccess,
  resolveLink,
  skipAssertion,
  throwNotApplicable,
} from "../support/index.ts";
import { TEXT_DELTA } from "../support/streaming/output.ts";

function expectFileListed({ listing }: SessionArtifacts, { sample }: RequestedFile): void {
  const filenames = requireSuccess(listing, "files.list").getField("files").pluckField("filename");
  expect(filenames).toMeetCondition(
    findListingEntry(listing, sample) !== undefined,
    `to find ${sample.name} among them`,
  );
}

function expectCitedAreListed(written: SessionArtifacts): void {
  for (const file of written.requestedFiles) if (file.citation) expectFileListed(written, file);
}

function expectListedAreCited({ task, requestedFiles }: SessionArtifacts): void {
  if (task.status !== "completed") {
    skipAssertion("the task status is not completed");
    return;
  }
  const citations = getFileCitations(task);
  const citedFilenames = task.deriveValue(
    "files cited",
    citations.map((fileCitation) => fileCitation.getField("filename").value),
  );
  for (const { sample, entry, citation } of requestedFiles) {
    const isCited = citation !== undefined || citations.some(isAnonymousCitation);
    if (entry) expect(citedFilenames).toMeetCondition(isCited, `a citation of ${sample.name}`);
    else skipAssertion("the file is not in the session file listing");
  }
}

/** `filename` and `file_id` are both optional in a citation. */
function isAnonymousCitation(citation: ObservedValue): boolean {
  return !citation.getField("file_id").isPresent && !citation.getField("filename").isPresent;
}

export default [
  defineCheck({
    id: "X-06",
    title: "GET /v1/sessions/{id}/files returns 200 with a files array",
    uses: { written: writtenFilesProbe },
    verifies: {
      "files.list": ({ written }) => expect(written.listing).toHaveStatus(200).atField("files").toHaveType("array"),
    },
  }),
  defineCheck({
    id: "X-120",
    title: "GET /v1/sessions/{id}/files lists each file that the agent wrote as a valid file object",
    uses: { written: writtenFilesProbe },
    verifies: {
      "files.produced-files-are-artifacts"({ written }) {
        const confirmedFiles = written.requestedFiles.filter(
          ({ sample, entry }) => entry || wasFileWritten(written.task, sample),
        );
        for (const file of confirmedFiles) if (!file.citation || file.entry) expectFileListed(written, file);
        if (confirmedFiles.length === 0) requireArtifacts(written);
      },
      "files.list-every-artifact": ({ written }) => expectCitedAreListed(written),
      "files.list-item"({ written }) {
        for (const entry of written.listing.getField("files").getItems()) expect(entry).toMatchSchema("File");
      },
      "architecture.file-id-prefix"({ written }) {
        for (const { entry } of written.requestedFiles)
          if (entry) expect(entry).atField("id").toStartWith("file_");
          else skipAssertion("the file is not in the session file listing");
      },
      "architecture.container-id-prefix"({ written }) {
        const ids = written.requestedFiles.flatMap(({ entry, citation }) => [
          entry?.getField("container_id"),
          citation?.getField("container_id"),
        ]);
        for (const id of ids)
          if (id?.isPresent) expect(id).toStartWith("cntr_");
          else skipAssertion("the container id is absent");
      },
    },
  }),
  defineCheck({
    id: "X-121",
    title: "The response of a task that writes files contains a citation for each file, in addition to the reply text",
    uses: { written: writtenFilesProbe, later: markOptional(laterFilesProbe) },
    verifies: {
      "files.citation"({ written, later }) {
        requireArtifacts(written);
        for (const result of [written, later]) if (result) expectListedAreCited(result);
      },
      "files.citation-fields"({ written, later }) {
        const annotations = [written, later].flatMap((result) => (result ? getAnnotations(result.task) : []));
        for (const annotation of annotations) expect(annotation).toMatchSchema("Annotation");
      },
      "files.citation-additive"({ later }) {
        // Only the stream proves that the agent produced text.
        const hasStreamedText = later?.task.events.some(
          (event) => event.type === TEXT_DELTA && event.getField("delta").string?.trim(),
        );
        if (!later || !hasStreamedText || getFileCitations(later.task).length === 0)
          return skipAssertion("the later turn is missing, or has no streamed text or no file citation");
        expect(later.task.deriveValue("the assistant's text", later.task.outputText.trim())).toBeNonEmpty();
      },
    },
  }),
  defineCheck({
    id: "X-122",
    title: "Downloading a cited file, by the citation's ids or by its download_url, returns that file's bytes",
    uses: { cited: citedDownloadsProbe },
    verifies: {
      "files.citation-resolves"({ cited }, { baseUrl }) {
        const hasTarget = cited.some(
          ({ artifact, exchanges }) => exchanges.length > 0 || artifact.citation?.getField("download_url").isPresent,
        );
        if (cited.length > 0 && !hasTarget)
          throwNotApplicable("no citation has file ids or a download_url, which are optional");
        for (const { artifact, exchanges } of cited) {
          const url = artifact.citation?.getField("download_url");
          if (url?.string !== undefined)
            expect(url).toMeetCondition(url.string !== "" && !!resolveLink(url.string, baseUrl), "an HTTP URL");
          else skipAssertion("the citation has no download URL");
          // The API key is never sent to another origin, so a 401 or 403 from such a link is not evaluated.
          const evaluatedExchanges = exchanges.filter(
            ({ request, status }) => request.credential !== "none" || ![401, 403].includes(status),
          );
          for (const exchange of evaluatedExchanges)
            expect(exchange).toHaveStatus(200).toHaveBodyBytes(artifact.download.bytes);
        }
      },
    },
  }),
  defineCheck({
    id: "X-123",
    title:
      "After a second task, GET /v1/sessions/{id}/files lists its new files and still lists the first task's files",
    uses: { first: writtenFilesProbe, later: laterFilesProbe, downloads: laterDownloadsProbe },
    verifies: {
      "files.list-earlier-tasks"({ first, later }) {
        for (const file of first.requestedFiles) if (file.entry) expectFileListed(later, file);
      },
      "files.list-every-artifact": ({ later }) => expectCitedAreListed(later),
      "files.artifacts-live-with-session"({ downloads }) {
        for (const { before, after } of downloads) expect(after).toHaveStatus(200).toHaveBodyBytes(before.bytes);
      },
    },
  }),
];
