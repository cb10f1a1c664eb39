import {
  crossContainerProbe,
  pathTraversalProbe,
  sessionArchiveProbe,
  unknownFilesProbe,
  writtenFilesProbe,
} from "../support/files/probes.ts";
import { requireDownloadedArtifacts } from "../support/files/session-artifacts.ts";
import {
  defineCheck,
  type Exchange,
  expect,
  requireSuccess,
  skipAssertion,
  throwInconclusive,
} from "../support/index.ts";

function expectTextNotLeaked(exchange: Exchange, text: string, description: string): void {
  expect(exchange).notToLeakText(text, `no content of ${description}`, "its content");
}

export default [
  defineCheck({
    id: "X-08",
    title: "A file id with a path traversal (../) returns 400, 403 or 404 and no file content",
    uses: { traversals: pathTraversalProbe },
    verifies: {
      "files.no-traversal"({ traversals: { control, exchanges } }) {
        for (const exchange of exchanges) {
          expect(exchange).toHaveStatus(400, 403, 404);
          expectTextNotLeaked(exchange, "root:", "the password file");
        }
        if (!control?.ok && !exchanges.some((exchange) => exchange.errorCode)) {
          throwInconclusive(
            "no artifact download succeeded, so a 404 may only mean that the endpoint is missing. Use a harness that can write files",
            ...exchanges,
          );
        }
      },
    },
  }),
  defineCheck({
    id: "X-140",
    title: "Downloading a file with the container id of a different session does not return the file",
    uses: { crossContainer: crossContainerProbe },
    verifies: {
      // Ids may be unique only within a container, so the server may return that container's file with the same id.
      "files.no-cross-container": ({ crossContainer: { direct, token } }) =>
        expectTextNotLeaked(direct, token, "the other container's file"),
      "files.no-traversal"({ crossContainer: { traversals, token } }) {
        for (const exchange of traversals) expectTextNotLeaked(exchange, token, "the other container's file");
      },
    },
  }),
  defineCheck({
    id: "X-141",
    title: "The file list and archive of an unknown session, and the download of an unknown file, return 404",
    uses: { written: writtenFilesProbe, unknown: unknownFilesProbe, archive: sessionArchiveProbe },
    verifies: {
      "files.list-not-found"({ written, unknown }) {
        requireSuccess(written.listing, "files.list");
        expect(unknown.listing).toHaveError(404, "session_not_found");
      },
      "files.download-not-found"({ written, unknown }) {
        requireDownloadedArtifacts(written);
        expect(unknown.file).toHaveError(404, "file_not_found");
        expect(unknown.container).toHaveStatus(404);
      },
      "files.preview-not-found": ({ unknown }) => expect(unknown.preview).toHaveStatus(404, 501),
      "files.archive-not-found"({ archive, unknown }) {
        if (archive.exchange.ok) expect(unknown.archive).toHaveStatus(404);
        else skipAssertion("the archive download did not return 2xx");
      },
    },
  }),
];
