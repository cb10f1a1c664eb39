import { getFileCitations } from "../../../src/traffic/citations.ts";
import {
  type ApiRequest,
  type Exchange,
  encodePath,
  type ObservedValue,
  requireCompletedTask,
  requireSuccess,
  type TargetClient,
  type Task,
  throwBlocked,
  throwInconclusive,
} from "../index.ts";
import { getNormalizedBaseName, type SampleFile } from "../sample-files.ts";
import { wasFileWritten } from "./write-evidence.ts";

/** A file that the agent was asked to write, as the server reports it. `entry` and `citation` may be missing. */
export interface RequestedFile {
  sample: SampleFile;
  entry: ObservedValue | undefined;
  citation: ObservedValue | undefined;
}

/** A requested file that has a container id and a file id, with its download exchange. */
export interface Artifact extends RequestedFile {
  containerId: string;
  fileId: string;
  download: Exchange;
}

/** The files that a task created in its session. */
export interface SessionArtifacts {
  task: Task;
  listing: Exchange;
  requestedFiles: RequestedFile[];
  artifacts: Artifact[];
}

type FileAddress = Pick<Artifact, "containerId" | "fileId">;

export function buildArtifactPath({ containerId, fileId }: FileAddress, format: "content" | "pdf" = "content"): string {
  return encodePath`/v1/containers/${containerId}/files/${fileId}/${format}`;
}

export function fetchFile(server: TargetClient, address: FileAddress, format?: "pdf"): Promise<Exchange> {
  return server.get(buildArtifactPath(address, format), { followRedirects: true });
}

export function findListingEntry(listing: Exchange, sample: SampleFile): ObservedValue | undefined {
  return getListingEntries(listing, sample).at(-1);
}

function getListingEntries(listing: Exchange, sample: SampleFile): ObservedValue[] {
  return listing
    .getField("files")
    .getItems()
    .filter((entry) => hasSampleName(entry, sample));
}

/** Pairs entry and citation by id: versions of a file may be listed in any order, and a citation may lack a name. */
function buildRequestedFile(sample: SampleFile, listing: Exchange, citations: ObservedValue[]): RequestedFile {
  const entries = getListingEntries(listing, sample);
  const findCitedEntry = (citation: ObservedValue | undefined): ObservedValue | undefined => {
    const id = citation?.getField("file_id").string;
    return id ? entries.find((entry) => entry.getField("id").value === id) : undefined;
  };
  const citation = findBySampleName(citations, sample) ?? citations.findLast(findCitedEntry);
  return { sample, entry: findCitedEntry(citation) ?? entries.at(-1), citation };
}

/** Lists the files of the task's session, and downloads those of `samples` that the server reports. */
export async function collectSessionArtifacts(
  server: TargetClient,
  task: Task,
  samples: SampleFile[],
): Promise<SessionArtifacts> {
  const citations = getFileCitations(task);
  const confirmedSamples = samples.filter(
    (sample) => findBySampleName(citations, sample) || wasFileWritten(task, sample),
  );
  const request = { method: "GET", path: encodePath`/v1/sessions/${task.sessionId}/files` };
  // Checks of class Core reuse the session, on servers whose listing would never show the files.
  const listing = server.target.capabilities.has("files_output")
    ? await server.pollUntil(request, (exchange) =>
        confirmedSamples.every((sample) => findListingEntry(exchange, sample)),
      )
    : await server.send(request);
  const requestedFiles = samples.map((sample) => buildRequestedFile(sample, listing, citations));
  const artifacts = await Promise.all(requestedFiles.map((file) => fetchRequestedFile(server, file)));
  return { task, listing, requestedFiles, artifacts: artifacts.flat() };
}

/** Returns at least one artifact. With none, the check is blocked or inconclusive. */
export function requireArtifacts({
  task,
  listing,
  requestedFiles,
  artifacts,
}: SessionArtifacts): [Artifact, ...Artifact[]] {
  const [first, ...rest] = artifacts;
  if (first) return [first, ...rest];
  requireSuccess(listing, "files.list");
  if (requestedFiles.some(({ entry, citation }) => entry ?? citation))
    throwInconclusive(
      "no file that the agent wrote has both a container id and a file id, which a download requires. Return container_id in GET /v1/sessions/{id}/files",
      listing,
    );
  const unlistedFile = requestedFiles.find(({ sample }) => wasFileWritten(task, sample));
  if (unlistedFile && listing.waitedMs !== undefined && Array.isArray(listing.getField("files").value)) {
    const filenames = listing.getField("files").pluckField("filename");
    throwBlocked("files.produced-files-are-artifacts", filenames, `to find ${unlistedFile.sample.name} among them`);
  }
  return throwInconclusive(
    "neither a tool call nor the listing shows a file that the agent was asked to write. Use a harness that can write files",
    requireCompletedTask(task),
    listing,
  );
}

/** Returns the artifacts that were downloaded successfully. With none, the check is blocked. */
export function requireDownloadedArtifacts(written: SessionArtifacts): Artifact[] {
  const artifacts = requireArtifacts(written);
  const downloadedArtifacts = artifacts.filter(({ download }) => download.ok);
  if (downloadedArtifacts.length === 0) requireSuccess(artifacts[0].download, "files.download");
  return downloadedArtifacts;
}

/** Downloads every file with the sample's name, because a server may store each version as a separate artifact. */
export async function fetchFileVersions(
  server: TargetClient,
  { task, listing }: SessionArtifacts,
  sample: SampleFile,
): Promise<Artifact[]> {
  const citation = findBySampleName(getFileCitations(task), sample);
  const entries = getListingEntries(listing, sample);
  const versions = await Promise.all(entries.map((entry) => fetchRequestedFile(server, { sample, entry, citation })));
  return versions.flat();
}

function hasSampleName(file: ObservedValue, { name }: SampleFile): boolean {
  return (
    getNormalizedBaseName(file.getField("filename").string ?? file.getField("name").string) ===
    getNormalizedBaseName(name)
  );
}

function findBySampleName(files: ObservedValue[], sample: SampleFile): ObservedValue | undefined {
  return files.findLast((file) => hasSampleName(file, sample));
}

async function fetchRequestedFile(server: TargetClient, file: RequestedFile): Promise<Artifact[]> {
  const { entry, citation } = file;
  const containerId = entry?.getField("container_id").string || citation?.getField("container_id").string;
  const fileId =
    entry?.getField("id").string || entry?.getField("file_id").string || citation?.getField("file_id").string;
  if (!containerId || !fileId) return [];
  return [{ ...file, containerId, fileId, download: await fetchFile(server, { containerId, fileId }) }];
}

export function buildArchiveRequest(sessionId: string): ApiRequest {
  return { method: "GET", path: encodePath`/v1/sessions/${sessionId}/files/archive`, followRedirects: true };
}

export function fetchArchive(server: TargetClient, sessionId: string): Promise<Exchange> {
  return server.send(buildArchiveRequest(sessionId));
}
