import { generateId } from "../../../fixture/ids.ts";
import type { Caller } from "../access/auth.ts";
import { ApiError } from "../errors.ts";
import type { Harness } from "../harnesses/types.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import type { Session } from "./types.ts";

const TITLE_LENGTH = 80;

export class SessionService extends Service {
  readonly byId = new Map<string, Session>();
  private lastSerial = 0;

  /** A new session, which does not exist for clients until it is added. */
  buildSession(caller: Caller, harness: Harness): Session {
    const now = this.getNowSeconds();
    return {
      id: generateId("hsess"),
      containerId: generateId("cntr_"),
      serial: ++this.lastSerial,
      owner: caller.principal,
      harness,
      createdAt: now,
      updatedAt: now,
      turns: [],
      files: new Map(),
    };
  }

  addSession(session: Session): void {
    const { listing, artifacts, responses } = this.services;
    this.byId.set(session.id, session);
    listing.addSession(session);
    artifacts.containers.set(session.containerId, session);
    for (const turn of session.turns) responses.addTurn(turn);
  }

  isHidden(session: Session): boolean {
    return this.services.retirement.isRetired(session.harness);
  }

  getSession(caller: Caller, id: string): Session {
    const storedSession = this.byId.get(id);
    return this.services.scope.requireVisible(
      caller,
      storedSession && !this.isHidden(storedSession) ? storedSession : undefined,
      "session",
    );
  }

  /** The 409 has no `retry_after_ms`, because the server cannot know how long the agent will take. */
  requireIdle(session: Session): void {
    if (!session.running) return;
    throw new ApiError(409, "session_busy", "The session already has a task in progress.", {
      param: "previous_response_id",
    });
  }

  requireSameHarness(session: Session, requestedHarness: Harness): void {
    if (requestedHarness === session.harness) return;
    throw new ApiError(409, "harness_mismatch", "The session runs on another harness.", {
      param: "metadata.harness_id",
    });
  }

  cancelRunningTask(session: Session): void {
    if (session.running) this.services.tasks.cancelTask(session.running);
  }

  deleteSession(session: Session): void {
    const { shares, responses, artifacts, listing, extensions } = this.services;
    this.cancelRunningTask(session);
    shares.revokeShares(session);
    responses.removeSessionResponses(session);
    artifacts.removeSessionArtifacts(session);
    listing.removeSession(session);
    this.byId.delete(session.id);
    for (const extension of extensions) extension.onSessionDeleted?.(session);
  }

  getStatus(session: Session): string {
    return session.running ? "in_progress" : (session.turns.at(-1)?.status ?? "idle");
  }

  serializeSession(session: Session): JsonObject {
    const view = {
      id: session.id,
      object: "session",
      harness_id: session.harness.id,
      title: session.turns[0]?.user.slice(0, TITLE_LENGTH),
      status: this.getStatus(session),
      created_at: session.createdAt,
      updated_at: session.updatedAt,
      branched_from: session.branchedFrom,
    };
    return Object.assign(view, ...this.services.extensions.map((extension) => extension.describeSession?.(session)));
  }
}
