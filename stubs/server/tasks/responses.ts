import type { Caller } from "../access/auth.ts";
import { createNotFoundError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import type { Session, Turn } from "../sessions/types.ts";

/** Turns, indexed by response id. */
export class ResponseService extends Service {
  readonly byId = new Map<string, Turn>();

  addTurn(turn: Turn): void {
    this.byId.set(turn.id, turn);
  }

  /** Finds a turn to act on. One sent with `store: false` can still be continued and cancelled. */
  getTurn(caller: Caller, id: string, param?: string): Turn {
    const { scope, sessions } = this.services;
    const turn = scope.requireVisible(caller, this.byId.get(id), "response", param);
    if (sessions.isHidden(turn.session)) throw createNotFoundError("response", param);
    return turn;
  }

  /** Finds a turn for a GET request. */
  getReadableTurn(caller: Caller, id: string): Turn {
    const turn = this.getTurn(caller, id);
    if (!this.isReadable(turn)) throw createNotFoundError("response");
    return turn;
  }

  /** Policy: a response sent with `store: false` cannot be read once it has ended. */
  isReadable(turn: Turn): boolean {
    return turn.store || turn.status === "in_progress";
  }

  /** Cancelling a finished turn has no effect, on it or on a later turn of its session. */
  cancelResponse(turn: Turn): void {
    const { running } = turn.session;
    if (running?.turn === turn) this.services.tasks.cancelTask(running);
  }

  /** A running task continues, but its result is not stored. */
  deleteResponse(turn: Turn): void {
    this.byId.delete(turn.id);
    turn.session.turns = turn.session.turns.filter((other) => other !== turn);
  }

  removeSessionResponses(session: Session): void {
    for (const turn of session.turns) this.byId.delete(turn.id);
  }

  getInputItems(turn: Turn): JsonObject[] {
    return turn.inputItems;
  }

  serializeResponse(turn: Turn): JsonObject {
    return {
      id: turn.id,
      object: "response",
      created_at: turn.createdAt,
      status: turn.status,
      error: turn.error,
      incomplete_details: turn.incompleteReason === null ? null : { reason: turn.incompleteReason },
      previous_response_id: turn.previousId,
      model: turn.model,
      output: [...turn.output],
      store: turn.store,
      usage: turn.usage,
      metadata: { session_id: turn.session.id, harness_id: turn.session.harness.id, ...turn.metadata },
    };
  }
}
