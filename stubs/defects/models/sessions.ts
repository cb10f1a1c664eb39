import { createStatefulPatch, defineThoroughDefect, overrideMethod, runAfterTask } from "../../patches/index.ts";
import type { Session } from "../../server/sessions/types.ts";

export default [
  defineThoroughDefect(
    "revocation-misses-links-of-earlier-turns",
    "sessions.share-revoked-link-dead",
    createStatefulPatch(({ shares }) => {
      // Links are indexed by the session's latest response.
      const responseIdByLink = new Map<string, string | undefined>();
      return [
        overrideMethod("shares", "createShareLink", (original, session) => {
          const id = original(session);
          responseIdByLink.set(id, session.turns.at(-1)?.id);
          return id;
        }),
        overrideMethod("shares", "revokeShares", (_, session) => {
          for (const id of shares.listShareIds(session))
            if (responseIdByLink.get(id) === session.turns.at(-1)?.id) shares.links.delete(id);
        }),
      ];
    }),
  ),
  defineThoroughDefect(
    "response-delete-removes-later-artifacts",
    "files.artifacts-live-with-session",
    overrideMethod("responses", "deleteResponse", (original, turn) => {
      // The working directory is restored to the checkpoint before the deleted turn.
      if (turn !== turn.session.turns.at(-1))
        for (const path of turn.session.files.keys()) if (!turn.checkpoint?.has(path)) turn.session.files.delete(path);
      original(turn);
    }),
  ),
  defineThoroughDefect(
    "response-delete-ends-the-share",
    "sessions.share-link-opens",
    createStatefulPatch(({ shares }) =>
      overrideMethod("responses", "deleteResponse", (original, turn) => {
        original(turn);
        shares.revokeShares(turn.session);
      }),
    ),
  ),
  defineThoroughDefect(
    "turn-index-reused-after-response-delete",
    "sessions.turns",
    createStatefulPatch(() => {
      // A turn's index is the number of stored turns, so after a delete a new turn overwrites the latest one.
      const sessionsWithGap = new WeakSet<Session>();
      return [
        overrideMethod("responses", "deleteResponse", (original, turn) => {
          if (turn !== turn.session.turns.at(-1)) sessionsWithGap.add(turn.session);
          original(turn);
        }),
        runAfterTask((task) => {
          if (sessionsWithGap.delete(task.session)) task.session.turns.splice(-2, 1);
        }),
      ];
    }),
  ),
];
