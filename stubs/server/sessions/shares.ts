import { generateId } from "../../../fixture/ids.ts";
import { ApiError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import type { Session } from "./types.ts";

export class ShareService extends Service {
  /** The session that each live link shows, by share id. */
  readonly links = new Map<string, Session>();

  /** Oldest first. */
  listShareIds(session: Session): string[] {
    return [...this.links].filter(([, sharedSession]) => sharedSession === session).map(([id]) => id);
  }

  /** Policy: a session has one link. The protocol also allows a new one each time. */
  publishSession(session: Session): string {
    return this.listShareIds(session).at(-1) ?? this.createShareLink(session);
  }

  createShareLink(session: Session): string {
    const id = generateId("share_");
    this.links.set(id, session);
    return id;
  }

  requireCurrentShareId(session: Session): string {
    const id = this.listShareIds(session).at(-1);
    if (!id) throw createShareNotFoundError();
    return id;
  }

  /** Ends every link of the session. */
  revokeShares(session: Session): void {
    for (const id of this.listShareIds(session)) this.links.delete(id);
  }

  /** The link is relative, because a server behind a proxy cannot know its public origin. */
  serializeShare(id: string): JsonObject {
    return { id, object: "session.share", url: `/share/${id}`, enabled: this.links.has(id) };
  }

  getSharedSession(id: string): Session {
    const session = this.links.get(id);
    if (!session || this.services.sessions.isHidden(session)) throw createShareNotFoundError();
    return session;
  }

  /** What a holder of the link sees: the conversation, and nothing of the harness or of its tool calls. */
  serializePublicView(session: Session): JsonObject {
    const turns = session.turns.map((turn) => ({
      status: turn.status,
      user: turn.user,
      assistant: this.services.turns.getReplyText(turn),
    }));
    return { object: "session.shared_view", session_id: session.id, turns };
  }
}

function createShareNotFoundError(): ApiError {
  return new ApiError(404, "reference_share_not_found", "There is no such share.");
}
