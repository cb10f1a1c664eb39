import {
  applyIf,
  createStatefulPatch,
  defineDefect,
  deleteField,
  type Json,
  type Mutation,
  mutateErrorResponse,
  mutateEvent,
  mutateRequest,
  mutateResponseObject,
  mutateSuccessResponse,
  overrideMethod,
  replaceWithError,
  type ServerPatch,
  setStatus,
  updateField,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES, SESSION_ROUTES } from "../../patches/routes.ts";
import type { Session, Turn } from "../../server/sessions/types.ts";

/** Mutates a new branch, or its branch point, before its task runs. */
function mutateBranch(mutate: (session: Session, branchPoint: Turn) => unknown): ServerPatch {
  return overrideMethod("branches", "buildBranchSession", (original, caller, branchPoint) => {
    const session = original(caller, branchPoint);
    mutate(session, branchPoint);
    return session;
  });
}

function mutateLastCopiedTurn(mutate: (branchPoint: Turn) => Partial<Turn>): ServerPatch {
  return mutateBranch(({ turns }, branchPoint) => Object.assign(turns.at(-1) ?? {}, mutate(branchPoint)));
}

function applyIfRequestBody(predicate: (body: Json) => unknown, ...mutations: Mutation[]): Mutation {
  return applyIf(({ call }) => call.body && predicate(call.body), ...mutations);
}

export default [
  defineDefect(
    "branch-stays-in-source",
    "sessions.branch-new-session",
    overrideMethod(
      "branches",
      "buildBranchSession",
      (original, caller, branchPoint) => original(caller, branchPoint) && branchPoint.session,
    ),
  ),
  defineDefect(
    "branch-origin-missing",
    "sessions.branch-origin-on-response",
    mutateResponseObject(deleteField("metadata.branched_from")),
  ),
  defineDefect(
    "branch-takes-latest-files",
    "sessions.branch-files-at-point",
    overrideMethod(
      "branches",
      "requireCheckpoint",
      (original, branchPoint) => original(branchPoint) && branchPoint.session.files,
    ),
  ),
  defineDefect(
    "branch-starts-empty",
    "sessions.branch-files-at-point",
    mutateBranch(({ files }) => files.clear()),
  ),
  defineDefect(
    "branch-rewinds-source-files",
    "sessions.branch-source-unchanged",
    mutateBranch((_, { session, checkpoint }) => Object.assign(session, { files: new Map(checkpoint) })),
  ),
  defineDefect(
    "branch-leaves-a-file-in-source",
    "sessions.branch-source-unchanged",
    mutateBranch((_, { session }) => {
      const lockFile = {
        id: "file_lock",
        path: "branch.lock",
        bytes: Buffer.from("held"),
        createdAt: 0,
        isArtifact: true,
      };
      session.files.set(lockFile.path, lockFile);
    }),
  ),
  defineDefect(
    "branch-truncates-source",
    "sessions.branch-source-unchanged",
    mutateBranch((_, branchPoint) =>
      branchPoint.session.turns.splice(branchPoint.session.turns.indexOf(branchPoint) + 1),
    ),
  ),
  defineDefect(
    "branch-session-without-origin",
    "sessions.branch-origin-on-session",
    mutateSuccessResponse(SESSION_ROUTES.read, deleteField("branched_from")),
  ),
  defineDefect(
    "branch-turn-from-zero",
    "sessions.branch-origin-turn",
    mutateSuccessResponse(
      SESSION_ROUTES.read,
      updateField("branched_from.turn", (turn) => turn - 1),
    ),
  ),
  defineDefect(
    "branch-origin-on-every-turn",
    "sessions.branch-origin-first-only",
    overrideMethod("tasks", "acceptTask", (original, task) => {
      if (task.session.branchedFrom) task.turn.metadata.branched_from = task.session.branchedFrom.response_id;
      original(task);
    }),
  ),
  defineDefect(
    "branch-origin-not-stored",
    "sessions.branch-origin-every-mode",
    mutateSuccessResponse(RESPONSE_ROUTES.read, deleteField("metadata.branched_from")),
  ),
  defineDefect(
    "branch-origin-late-in-stream",
    "sessions.branch-origin-every-mode",
    mutateEvent("response.created", deleteField("response.metadata.branched_from")),
  ),
  defineDefect(
    "branch-copies-every-turn",
    "sessions.branch-transcript-at-point",
    overrideMethod("branches", "listTurnsUpTo", (_, branchPoint) => branchPoint.session.turns),
  ),
  defineDefect(
    "branch-copies-one-turn",
    "sessions.branch-transcript-at-point",
    overrideMethod("branches", "listTurnsUpTo", (_, branchPoint) => [branchPoint]),
  ),
  defineDefect(
    "branch-drops-imported-turns",
    "sessions.branch-transcript-at-point",
    overrideMethod("branches", "listTurnsUpTo", (original, branchPoint) =>
      original(branchPoint).filter(({ imported }) => !imported),
    ),
  ),
  defineDefect(
    "branch-copies-unmarked",
    "sessions.branch-turns-imported",
    mutateLastCopiedTurn(() => ({ imported: false })),
  ),
  defineDefect(
    "branch-copies-charged",
    "sessions.branch-turns-no-cost",
    mutateLastCopiedTurn(({ usage }) => ({ usage })),
  ),
  defineDefect(
    "branch-copies-keep-ids",
    "sessions.branch-turns-new-ids",
    overrideMethod("turns", "listTurns", (original, session) => {
      const { turn = 0, response_id: id } = session.branchedFrom ?? {};
      return original(session).map((item, index) => (index === turn - 1 ? { ...item, id } : item));
    }),
  ),
  defineDefect(
    "branch-voids-question",
    "sessions.branch-leaves-question",
    mutateBranch((_, { session }) => Object.assign(session, { question: undefined })),
  ),
  defineDefect(
    "branch-from-running-allowed",
    "sessions.branch-running-point",
    overrideMethod("branches", "requireCheckpoint", (original, branchPoint) =>
      branchPoint.status === "in_progress" ? branchPoint.session.files : original(branchPoint),
    ),
  ),
  defineDefect(
    "branch-unavailable-is-busy",
    "sessions.branch-running-point sessions.branch-imported-point",
    mutateErrorResponse("branch_unavailable", replaceWithError(409, "session_busy")),
  ),
  defineDefect(
    "branch-from-import-allowed",
    "sessions.branch-imported-point",
    overrideMethod("branches", "requireCheckpoint", (original, branchPoint) =>
      branchPoint.imported ? branchPoint.session.files : original(branchPoint),
    ),
  ),
  defineDefect(
    "branch-without-point-runs",
    "sessions.branch-needs-previous",
    overrideMethod("requests", "requireBranchPoint", () => {}),
  ),
  defineDefect(
    "branch-value-coerced",
    "sessions.branch-invalid-value",
    mutateRequest(RESPONSE_ROUTES.create, updateField("branch", Boolean)),
  ),
  defineDefect(
    "branch-null-refused",
    "sessions.branch-false-continues",
    mutateRequest(
      RESPONSE_ROUTES.create,
      updateField("branch", (value) => value ?? "null"),
    ),
  ),
  defineDefect(
    "branch-false-branches",
    "sessions.branch-false-continues",
    mutateRequest(
      RESPONSE_ROUTES.create,
      updateField("branch", (value) => (value === false ? true : value)),
    ),
  ),
  defineDefect(
    "branch-unknown-is-unavailable",
    "sessions.branch-not-found",
    mutateErrorResponse(
      "response_not_found",
      applyIfRequestBody((body) => body.branch, replaceWithError(409, "branch_unavailable")),
    ),
  ),
  defineDefect(
    "branch-follows-hint",
    "sessions.branch-point-beats-hint",
    createStatefulPatch(({ sessions }) =>
      overrideMethod(
        "tasks",
        "findPreviousTurn",
        (original, caller, request) =>
          (request.branch && sessions.byId.get(String(request.metadata?.session_id))?.turns.at(-1)) ||
          original(caller, request),
      ),
    ),
  ),
  defineDefect(
    "branch-refusal-after-acknowledgement",
    "sessions.branch-errors-are-http",
    mutateErrorResponse(
      "branch_unavailable",
      applyIfRequestBody((body) => body.background || body.stream, setStatus(200)),
    ),
  ),
  defineDefect(
    "branch-answers-in-source",
    "sessions.branch-with-answer",
    mutateRequest(
      RESPONSE_ROUTES.create,
      applyIfRequestBody((body) => body.input?.[0]?.type === "input_response", deleteField("branch")),
    ),
  ),
];
