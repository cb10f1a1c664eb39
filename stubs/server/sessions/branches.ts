import { generateId } from "../../../fixture/ids.ts";
import type { Caller } from "../access/auth.ts";
import { ApiError } from "../errors.ts";
import { Service } from "../service.ts";
import type { Session, SessionFile, Turn } from "./types.ts";

export class BranchService extends Service {
  /** A new session with the turns and files that the source session had when `branchPoint` ended. */
  buildBranchSession(caller: Caller, branchPoint: Turn): Session {
    const { sessions, turns } = this.services;
    const source = branchPoint.session;
    const session = sessions.buildSession(caller, source.harness);
    for (const [path, file] of this.requireCheckpoint(branchPoint))
      session.files.set(path, { ...file, id: generateId("file_") });
    for (const { model, user, inputItems, output, status, error, incompleteReason } of this.listTurnsUpTo(
      branchPoint,
    )) {
      turns.importTurn(session, { model, user, inputItems, output, status, error, incompleteReason });
    }
    session.branchedFrom = {
      response_id: branchPoint.id,
      session_id: source.id,
      turn: source.turns.indexOf(branchPoint) + 1,
    };
    return session;
  }

  /** A running turn and an imported one have no checkpoint, and the latest files are no substitute. */
  requireCheckpoint(branchPoint: Turn): ReadonlyMap<string, SessionFile> {
    if (branchPoint.checkpoint) return branchPoint.checkpoint;
    throw new ApiError(409, "branch_unavailable", "That response has no checkpoint to branch from.", {
      param: "previous_response_id",
    });
  }

  listTurnsUpTo(branchPoint: Turn): Turn[] {
    const { turns } = branchPoint.session;
    return turns.slice(0, turns.indexOf(branchPoint) + 1);
  }
}
