import { generateId } from "../../../fixture/ids.ts";
import type { JsonObject } from "../json.ts";
import { Service } from "../service.ts";
import type { Session, Turn } from "./types.ts";

export class TurnService extends Service {
  /** A turn that has just begun. */
  buildTurn(session: Session, fields: Pick<Turn, "model" | "user" | "inputItems"> & Partial<Turn>): Turn {
    return {
      id: generateId("resp_"),
      owner: session.owner,
      session,
      previousId: null,
      status: "in_progress",
      error: null,
      incompleteReason: null,
      output: [],
      usage: null,
      metadata: {},
      store: true,
      imported: false,
      createdAt: this.getNowSeconds(),
      completedAt: null,
      written: new Map(),
      ...fields,
    };
  }

  /** Appends a turn that took place elsewhere. It has no usage and no checkpoint. */
  importTurn(session: Session, fields: Pick<Turn, "model" | "user" | "inputItems" | "output"> & Partial<Turn>): void {
    const previousId = session.turns.at(-1)?.id ?? null;
    const turn = this.buildTurn(session, { previousId, status: "completed", imported: true, ...fields });
    turn.completedAt = turn.createdAt;
    session.turns.push(turn);
  }

  /** The assistant's final text. */
  getReplyText(turn: Turn): string | undefined {
    const message = turn.output.findLast((item) => item.type === "message");
    return message?.content.map((part) => part.text).join("");
  }

  listTurns(session: Session): JsonObject[] {
    return session.turns.map((turn) => this.serializeTurn(turn));
  }

  serializeTurn(turn: Turn): JsonObject {
    return {
      id: turn.id,
      status: turn.status,
      user: turn.user,
      assistant: this.getReplyText(turn),
      tools: turn.output.filter((item) => item.type === "function_call"),
      files: [...turn.written.values()].map((file) => this.services.artifacts.serializeArtifact(turn.session, file)),
      imported: turn.imported,
      environment_version: turn.environment?.version,
      created_at: turn.createdAt,
      completed_at: turn.completedAt,
    };
  }
}
