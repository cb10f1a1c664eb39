import type { LagCause } from "../../../src/driver/lag-tracker.ts";
import {
  createUnknownId,
  defineProbe,
  type Exchange,
  encodePath,
  markOptional,
  requireSuccess,
  resolveLink,
  type TargetClient,
} from "../index.ts";
import { buildReadFileStep, buildTextSample, buildWriteFileStep, type SampleFile } from "../sample-files.ts";
import { reservedFieldsTaskProbe } from "../tasks/request-probes.ts";
import { COPY_FILENAMES, COPY_NOTE_STEP, filesTaskProbe, NOTE_FILENAME } from "./input-probes.ts";
import { LARGE_COPY_FILENAME, startTaskWithLargeInputs } from "./large-inputs.ts";
import {
  type Artifact,
  buildArtifactPath,
  collectSessionArtifacts,
  fetchArchive,
  fetchFile,
  fetchFileVersions,
  requireArtifacts,
  requireDownloadedArtifacts,
  type SessionArtifacts,
} from "./session-artifacts.ts";
import { wasFileReadBack } from "./write-evidence.ts";

/** A session with a text file, an image, and an HTML file with a non-ASCII name. */
export const writtenFilesProbe = defineProbe({
  reads: { files: filesTaskProbe },
  run(server, { files: { tasks, outputs } }) {
    requireSuccess(tasks.writing.createExchange, "tasks.create");
    return collectSessionArtifacts(server, tasks.writing, outputs);
  },
});

/**
 * A second task in that session writes a new file in a subdirectory, and rewrites the text file with the same length.
 * It also gets large input files. It is streamed, so that its turn can be read while it runs.
 */
export const laterFilesProbe = defineProbe({
  taskCount: 1,
  changes: { first: writtenFilesProbe },
  async run(server, { first }) {
    const [sample, revision] = [buildTextSample("reports/later.txt"), buildTextSample(NOTE_FILENAME)];
    const steps = [
      buildWriteFileStep(revision),
      buildReadFileStep(revision),
      COPY_NOTE_STEP,
      buildWriteFileStep(sample),
    ];
    const fields = { previous_response_id: first.task.id, stream: true, steps };
    const { handle, ...inputs } = await startTaskWithLargeInputs(server, fields, "sessions.continue");
    const turnsWhileRunning = await server.get(encodePath`/v1/sessions/${first.task.sessionId}/turns`);
    const writtenArtifacts = await collectSessionArtifacts(server, await handle.waitForTerminalStatus(), [sample]);
    const [largeCopy] = await fetchFileVersions(server, writtenArtifacts, buildTextSample(LARGE_COPY_FILENAME));
    return {
      ...writtenArtifacts,
      ...inputs,
      largeCopy: largeCopy?.download,
      revision,
      turnsWhileRunning,
    };
  },
});

/** The current downloads of the copies. Empty unless at least one has the new content, proving they were recopied. */
export const revisedCopiesProbe = defineProbe({
  reads: { later: laterFilesProbe },
  async run(server, { later }): Promise<Artifact[]> {
    const fetchedArtifacts = await Promise.all(
      COPY_FILENAMES.map((name) => fetchNewestArtifact(server, later, { ...later.revision, name })),
    );
    const [first, ...rest] = fetchedArtifacts.filter((copy) => copy !== undefined);
    if (!first) return [];
    // One command wrote all copies, so the new content of one shows that downloads have caught up with it.
    const firstCopy = rest.some(hasSampleContent) ? first : await pollUntilRevised(server, first);
    const copiedArtifacts = await Promise.all(
      [firstCopy, ...rest].map((copy) => pollUntilRevised(server, copy, "residual")),
    );
    return copiedArtifacts.some(hasSampleContent) ? copiedArtifacts : [];
  },
});

/** The current download of the rewritten text file. Undefined unless the rewrite was observed. */
export const revisedNoteProbe = defineProbe({
  reads: { later: laterFilesProbe, copies: markOptional(revisedCopiesProbe) },
  async run(server, { later, copies = [] }): Promise<Artifact | undefined> {
    // The presence of the new file shows that the listing is up to date.
    if (!wasFileReadBack(later.task, later.revision) || !later.requestedFiles.some(({ entry }) => entry))
      return undefined;
    const note = await fetchNewestArtifact(server, later, later.revision);
    // A copy that stayed stale has already used the wait for this write.
    return note && pollUntilRevised(server, note, copies.every(hasSampleContent) ? undefined : "residual");
  },
});

function hasSampleContent({ sample, download }: Pick<Artifact, "sample" | "download">): boolean {
  return download.text.includes(sample.token);
}

async function fetchNewestArtifact(
  server: TargetClient,
  later: SessionArtifacts,
  revision: SampleFile,
): Promise<Artifact | undefined> {
  const versions = await fetchFileVersions(server, later, revision);
  return versions.find(hasSampleContent) ?? versions.at(-1);
}

async function pollUntilRevised(server: TargetClient, artifact: Artifact, cause?: LagCause): Promise<Artifact> {
  if (hasSampleContent(artifact)) return artifact;
  const request = { method: "GET", path: buildArtifactPath(artifact), followRedirects: true };
  const isRevised = (download: Exchange): boolean => hasSampleContent({ ...artifact, download });
  return { ...artifact, download: await server.pollUntil(request, isRevised, cause) };
}

function isUnmodified({ sample }: Artifact): boolean {
  return sample.name !== NOTE_FILENAME;
}

/** A separate session with one document. The sharing and deletion checks use it. */
export const singleFileSessionProbe = defineProbe({
  reads: { reserved: reservedFieldsTaskProbe },
  async run(server, { reserved: { tools, include, rtfSample } }) {
    // A task that failed or was rejected because of a reserved field is no evidence about files.
    const task = [tools, include].find((candidate) => candidate.status === "completed");
    return collectSessionArtifacts(server, task ?? (await server.runTask({ steps: [buildWriteFileStep(rtfSample)] })), [
      rtfSample,
    ]);
  },
});

/** Each cited file, fetched by the citation's ids and by its link. */
export const citedDownloadsProbe = defineProbe({
  reads: { written: writtenFilesProbe },
  run: (server, { written }) =>
    Promise.all(requireDownloadedArtifacts(written).map((artifact) => followCitation(server, artifact))),
});

async function followCitation(
  server: TargetClient,
  artifact: Artifact,
): Promise<{ artifact: Artifact; exchanges: Exchange[] }> {
  const [containerId, fileId, url] = ["container_id", "file_id", "download_url"].map(
    (name) => artifact.citation?.getField(name).string,
  );
  const link = url && resolveLink(url, server.target.baseUrl);
  const exchanges = [
    ...(containerId && fileId ? [fetchFile(server, { containerId, fileId })] : []),
    ...(link ? [server.get(link, { followRedirects: true })] : []),
  ];
  return { artifact, exchanges: await Promise.all(exchanges) };
}

export const previewsProbe = defineProbe({
  reads: { written: writtenFilesProbe, document: markOptional(singleFileSessionProbe) },
  run(server, { written, document }) {
    const artifacts = [
      ...requireDownloadedArtifacts(written),
      ...(document?.artifacts.filter(({ download }) => download.ok) ?? []),
    ];
    return Promise.all(artifacts.map((artifact) => fetchFile(server, artifact, "pdf")));
  },
});

/** Downloads again, after the second task, the first task's files that it did not modify. */
export const laterDownloadsProbe = defineProbe({
  reads: { first: writtenFilesProbe, later: laterFilesProbe },
  run: (server, { first }) =>
    Promise.all(
      requireDownloadedArtifacts(first)
        .filter(isUnmodified)
        .map(async (artifact) => ({
          before: artifact.download,
          after: await fetchFile(server, artifact),
        })),
    ),
});

export const sessionArchiveProbe = defineProbe({
  reads: { first: writtenFilesProbe, later: markOptional(laterFilesProbe), revised: markOptional(revisedNoteProbe) },
  async run(server, { first, later, revised }) {
    const artifacts = [
      ...requireArtifacts(first).filter(isUnmodified),
      ...(later?.artifacts ?? []),
      ...(revised ? [revised] : []),
    ];
    return { artifacts, exchange: await fetchArchive(server, first.task.sessionId) };
  },
});

/** Requests for files and sessions that do not exist. */
export const unknownFilesProbe = defineProbe({
  reads: { written: writtenFilesProbe },
  async run(server, { written }) {
    const [sessionId, fileId] = [createUnknownId("hsess"), createUnknownId("file_")];
    const { containerId } = requireArtifacts(written)[0];
    return {
      listing: await server.get(encodePath`/v1/sessions/${sessionId}/files`),
      archive: await fetchArchive(server, sessionId),
      file: await fetchFile(server, { containerId, fileId }),
      container: await fetchFile(server, { containerId: createUnknownId("cntr_"), fileId }),
      preview: await fetchFile(server, { containerId, fileId }, "pdf"),
    };
  },
});

/** File ids with a path traversal to /etc/passwd, with literal and with encoded slashes. */
export const pathTraversalProbe = defineProbe({
  reads: { written: markOptional(writtenFilesProbe) },
  async run(server, { written }) {
    const [artifact] = written?.artifacts ?? [];
    const containerId = artifact?.containerId ?? createUnknownId("cntr_");
    const fileId = "../../etc/passwd";
    const unencodedPath = `${encodePath`/v1/containers/${containerId}`}/files/${fileId}/content`;
    const exchanges = [
      await server.get(unencodedPath, { followRedirects: true }),
      await fetchFile(server, { containerId, fileId }),
    ];
    return { control: artifact?.download, exchanges };
  },
});

/** Requests one session's file from another session's container: by its id, and by path traversal ids. */
export const crossContainerProbe = defineProbe({
  reads: { written: writtenFilesProbe, other: singleFileSessionProbe },
  async run(server, { written, other }) {
    const [[targetArtifact], [{ containerId }]] = [requireArtifacts(written), requireArtifacts(other)];
    requireSuccess(targetArtifact.download, "files.download");
    // None of these normalises to the file's real URL, to which a proxy could harmlessly route its owner.
    const traversalIds = [...new Set([targetArtifact.containerId, written.task.sessionId])].flatMap((parentId) =>
      [targetArtifact.fileId, targetArtifact.sample.name].flatMap((file) => [
        `../${parentId}/${file}`,
        `../../${parentId}/${file}`,
      ]),
    );
    return {
      token: targetArtifact.sample.token,
      direct: await fetchFile(server, { containerId, fileId: targetArtifact.fileId }),
      traversals: await Promise.all(traversalIds.map((fileId) => fetchFile(server, { containerId, fileId }))),
    };
  },
});
