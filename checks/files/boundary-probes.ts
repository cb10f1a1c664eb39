import { type BoundaryFile, getCreatedFiles } from "../support/files/boundary-files.ts";
import { fetchArchive, fetchFile } from "../support/files/session-artifacts.ts";
import {
  defineProbe,
  type Exchange,
  encodePath,
  type ObservedValue,
  requireSuccess,
  throwNotApplicable,
} from "../support/index.ts";
import { getNormalizedBaseName } from "../support/sample-files.ts";
import { exhaustedBudgetsProbe } from "../support/tasks/budget-probes.ts";

/** Bounds the requests on a server that lists far more files than the agent wrote. */
const MAX_DOWNLOAD_COUNT = 20;

export interface ListedFile {
  entry: ObservedValue;
  name: string;
  download: Exchange | undefined;
}

export function getListedNames(listing: Exchange): string[] {
  return listing
    .getField("files")
    .getItems()
    .map((entry) => getNormalizedBaseName(entry.getField("filename").string) ?? "");
}

/** Finds a file by its content, since a server may change its name. */
export function findByContent(files: ListedFile[], { text }: BoundaryFile): ListedFile | undefined {
  return files.find(({ download }) => download?.ok && download.text.trim() === text);
}

/** The listing and archive of the session with the boundary files, and the downloads of the named ones and one empty one. */
export const boundaryFilesProbe = defineProbe({
  reads: { budgets: exhaustedBudgetsProbe },
  async run(server, { budgets: { stepLimited: task } }) {
    const { namedFiles, emptyFileNames } = getCreatedFiles(task);
    if (namedFiles.length === 0) throwNotApplicable("the output shows no shell command that created the files");
    const countOtherFiles = (read: Exchange): number =>
      getListedNames(read).filter((name) => !emptyFileNames.includes(name)).length;
    const isListingComplete = (read: Exchange): boolean =>
      countOtherFiles(read) >= namedFiles.length &&
      [0, emptyFileNames.length].includes(emptyFileNames.filter((name) => getListedNames(read).includes(name)).length);
    const listingPath = encodePath`/v1/sessions/${task.sessionId}/files`;
    const listing = await server.pollUntil(listingPath, (read) => !read.ok || isListingComplete(read));
    const names = getListedNames(requireSuccess(listing, "files.list"));
    const entries = listing
      .getField("files")
      .getItems()
      .map((entry, index) => ({ entry, name: names[index] ?? "" }))
      .filter(({ name }) => !emptyFileNames.slice(0, -1).includes(name));
    const files = await Promise.all(
      entries.map(async ({ entry, name }, index): Promise<ListedFile> => {
        const [containerId, fileId] = [entry.getField("container_id").string, entry.getField("id").string];
        const canDownload = containerId && fileId && index < MAX_DOWNLOAD_COUNT;
        return { entry, name, download: canDownload ? await fetchFile(server, { containerId, fileId }) : undefined };
      }),
    );
    return { task, namedFiles, emptyFileNames, listing, files, archive: await fetchArchive(server, task.sessionId) };
  },
});
