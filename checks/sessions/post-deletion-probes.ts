/** Probes that read a session after each method of deleting it. */

import type { LagCause } from "../../src/driver/lag-tracker.ts";
import { type Artifact, fetchArchive, fetchFile } from "../support/files/session-artifacts.ts";
import {
  defineProbe,
  type Exchange,
  encodePath,
  markOptional,
  type TargetClient,
  type Task,
} from "../support/index.ts";
import { pollUntilLinkDead, requireOpenShare } from "../support/sessions/share.ts";
import { busySessionProbe, legacyPathDeletionProbe, requireDeletion, sessionDeletionProbe } from "./deletion-probes.ts";
import { getPageSessionIds, pollFirstPage } from "./listing-probes.ts";

/** The result of every request that could expose data of a deleted session. */
export interface PostDeletionReads extends Record<"session" | "turns" | "listing" | "files" | "archive", Exchange> {
  sessionId: string;
  /** The route that deleted the session, and the session's state if it was not idle. */
  deletionDescription: string;
  responses: Exchange[];
  downloads: Exchange[];
}

async function readDeletedSession(
  server: TargetClient,
  { id, sessionId }: Pick<Task, "id" | "sessionId">,
  deletionDescription: string,
  artifacts: Artifact[],
  cause?: LagCause,
): Promise<PostDeletionReads> {
  const [route, response] = [encodePath`/v1/sessions/${sessionId}`, encodePath`/v1/responses/${id}`];
  const isNotFound = (read: Exchange): boolean => !read.ok;
  const hasNoFiles = (read: Exchange): boolean => !read.ok || read.getField("files").getItems().length === 0;
  const [session, turns, files] = await Promise.all([
    server.pollUntil(route, isNotFound, cause),
    server.pollUntil(`${route}/turns`, isNotFound, cause),
    server.pollUntil(`${route}/files`, hasNoFiles, cause),
  ]);
  // A response that stays readable is only an advisory.
  const responses = await Promise.all(
    [response, `${response}/input_items`].map((path) => server.pollUntil(path, isNotFound, "advisory")),
  );
  const fetches = artifacts.flatMap((artifact) => [fetchFile(server, artifact), fetchFile(server, artifact, "pdf")]);
  const [archive, ...downloads] = await Promise.all([fetchArchive(server, sessionId), ...fetches]);
  const listing = await pollFirstPage(server, (page) => !getPageSessionIds(page).includes(sessionId), cause);
  return { sessionId, deletionDescription, session, turns, listing, responses, files, archive, downloads };
}

const postDeletionReadsProbe = defineProbe({
  reads: { deletion: sessionDeletionProbe },
  run(server, { deletion }) {
    const { route } = requireDeletion(deletion);
    return readDeletedSession(server, deletion.session.task, `${route}`, deletion.session.artifacts);
  },
});

const legacyPathReadsProbe = defineProbe({
  reads: { legacy: legacyPathDeletionProbe },
  run: async (server, { legacy: { exchange, after, session } }) =>
    after?.status === 404
      ? readDeletedSession(server, session.task, `${exchange.route}`, session.artifacts)
      : undefined,
});

/** Reads after the task has ended, because its final write may recreate the session. */
const busySessionReadsProbe = defineProbe({
  reads: { busy: busySessionProbe },
  run(server, { busy }) {
    const { route } = requireDeletion(busy.deletion);
    // The task ran to its end long after the deletion, so the server did not apply the deletion late but ignored it.
    const cause = busy.task.status === "completed" && busy.outlastedDeletion ? "residual" : undefined;
    return readDeletedSession(server, busy.ids, `${route} during a running task`, [], cause);
  },
});

/** Reads of three deleted sessions: an idle one, one deleted at the legacy path, and one with a running task. */
export const allPostDeletionReadsProbe = defineProbe({
  reads: {
    idle: postDeletionReadsProbe,
    legacy: markOptional(legacyPathReadsProbe),
    busy: markOptional(busySessionReadsProbe),
  },
  run: async (_server, { idle, legacy, busy }) => [idle, legacy, busy].filter((reads) => reads !== undefined),
});

export const busySessionLinkProbe = defineProbe({
  reads: { busy: busySessionProbe },
  async run(server, { busy }) {
    requireDeletion(busy.deletion);
    return busy.share && pollUntilLinkDead(server, requireOpenShare(busy.share).link);
  },
});

/** Writes that a faulty server would handle by recreating the deleted session. */
export const postDeletionWritesProbe = defineProbe({
  reads: { postDeletionReads: postDeletionReadsProbe },
  deletes: { deletion: sessionDeletionProbe },
  async run(server, { postDeletionReads: { session, responses }, deletion }) {
    const { id, sessionId } = deletion.session.task;
    if (session.status !== 404) return undefined;
    const isResponseDeleted = responses.every(({ status }) => status === 404);
    const isShareable = server.target.capabilities.has("session_sharing");
    return {
      share: isShareable
        ? await server.post(encodePath`/v1/sessions/${sessionId}/share`, { enabled: true })
        : undefined,
      continuation: isResponseDeleted
        ? await server.sendTaskExpectingRejection({ previous_response_id: id, background: true })
        : undefined,
    };
  },
});
