import { collectResponseSnapshots } from "../../src/traffic/response-snapshots.ts";
import {
  defineCheck,
  type Exchange,
  expect,
  markOptional,
  type ObservedValue,
  requireSuccess,
  skipAssertion,
  throwBlocked,
  throwInconclusive,
} from "../support/index.ts";
import { getTurns, requireTurnNumber, summarizeTranscript } from "../support/sessions/transcript.ts";
import {
  type Branch,
  branchFromQuestionProbe,
  branchProbe,
  branchSourceProbe,
  continuedBranchProbe,
  getArchiveContents,
} from "./branch-probes.ts";

function getObservedFiles(archive: Exchange): ObservedValue {
  return archive.deriveValue("file contents", getArchiveContents(archive) ?? []);
}

/** Returns the source session's file contents, which are readable only through its archive. */
function requireSourceFiles(archive: Exchange): string[] {
  return (
    getArchiveContents(archive) ??
    throwInconclusive("the session archive could not be read. Serve it in zip format", archive)
  );
}

/** Returns `branched`, or blocks the check if the branch has the same session id as its source. */
function requireNewSession<B extends Branch>(branched: B): B {
  const { task, branchPoint } = branched;
  if (task.sessionId !== branchPoint.sessionId) return branched;
  return throwBlocked("sessions.branch-new-session", task.getField("metadata.session_id"), "a new session id");
}

/** Returns the turns that the branch copied from its source. */
function getCopiedTurns(branched: Branch): ObservedValue[] {
  return getTurns(requireNewSession(branched).transcript).filter(
    (turn) => turn.getField("id").value !== branched.task.id,
  );
}

function expectOriginTurn({ session }: Branch, ...turnNumbers: number[]): void {
  const turn = session.getField("branched_from.turn");
  if (turn.isPresent) expect(turn).toBeOneOf(...new Set(turnNumbers));
  else skipAssertion("branched_from.turn is absent");
}

function expectConsistentOrigin(branched: Branch): void {
  const { task, stored, branchPoint } = requireNewSession(branched);
  for (const { response } of collectResponseSnapshots([
    task.createExchange,
    requireSuccess(stored, "tasks.get-stored"),
  ])) {
    expect(response).atField("metadata.session_id").toEqual(task.sessionId);
    expect(response).atField("metadata.branched_from").toEqual(branchPoint.id);
  }
}

export default [
  defineCheck({
    id: "B-01",
    title: "branch: true creates a new session with the files as they were at previous_response_id",
    uses: { source: branchSourceProbe, branch: branchProbe },
    verifies: {
      "sessions.branch-new-session": ({ branch: { task, branchPoint } }) =>
        expect(task).atField("metadata.session_id").notToEqual(branchPoint.sessionId),
      "sessions.branch-origin-on-response": ({ branch: { task, branchPoint } }) =>
        expect(task).atField("metadata.branched_from").toEqual(branchPoint.id),
      "sessions.branch-files-at-point"({ source: { files, first, later, firstSnapshot }, branch }) {
        const { original, rewritten, added } = files;
        const { before, archive } = requireNewSession(branch);
        const wroteLater = [rewritten, added].every(({ token }) => requireSourceFiles(before.archive).includes(token));
        if (!requireSourceFiles(firstSnapshot.archive).includes(original.token) || !wroteLater) {
          throwInconclusive(
            "the agent did not write the requested files. Use a model that follows its prompt",
            before.archive,
            first,
            later,
          );
        }
        expect(getObservedFiles(archive))
          .toContain(original.token)
          .notToContain(rewritten.token)
          .notToContain(added.token);
      },
    },
  }),
  defineCheck({
    id: "B-02",
    title: "Branching does not change the turns or files of the source session",
    uses: { source: branchSourceProbe, branch: branchProbe },
    verifies: {
      "sessions.branch-source-unchanged"({ source: { files }, branch: { before, after } }) {
        if (before.transcript?.ok && after.transcript)
          expect(summarizeTranscript(after.transcript)).toEqual(summarizeTranscript(before.transcript));
        else skipAssertion("the transcript was not read both before and after the request");
        // A server-generated entry, such as a manifest, may differ in each archive.
        const tokens = Object.values(files).map(({ token }) => token);
        const normalizeContents = (contents: string[] = []): string[] =>
          contents.map((text) => (tokens.some((token) => text.includes(token)) ? text : "another file")).sort();
        expect(
          after.archive.deriveValue("file contents", normalizeContents(getArchiveContents(after.archive))),
        ).toEqual(normalizeContents(requireSourceFiles(before.archive)));
      },
    },
  }),
  defineCheck({
    id: "B-03",
    title: "GET /v1/sessions/{id} of a branch returns branched_from with the source response, session and turn",
    uses: { branch: branchProbe },
    verifies: {
      "sessions.branch-origin-on-session"({ branch }) {
        const { session, branchPoint } = requireNewSession(branch);
        expect(session).toHaveStatus(200).atField("branched_from.response_id").toEqual(branchPoint.id);
        expect(session).atField("branched_from.session_id").toEqual(branchPoint.sessionId);
      },
      "sessions.branch-origin-turn": ({ branch }) => expectOriginTurn(branch, 1),
    },
  }),
  defineCheck({
    id: "B-06",
    title: "A later task in a branch stays in that session and has no metadata.branched_from",
    uses: { branch: branchProbe, next: continuedBranchProbe },
    verifies: {
      "sessions.branch-origin-first-only"({ branch, next }) {
        expect(next).atField("metadata.session_id").toEqual(requireNewSession(branch).task.sessionId);
        expect(next).atField("metadata.branched_from").toBeUndefined();
      },
    },
  }),
  defineCheck({
    id: "B-101",
    title:
      "GET /v1/sessions/{id}/turns of a branch lists the copied turns, marked as imported and with zero usage, and then the branch's own task",
    uses: { source: branchSourceProbe, branch: branchProbe },
    verifies: {
      "sessions.branch-transcript-at-point"({ source: { files }, branch }) {
        const copiedTurns = getCopiedTurns(branch);
        if (!branch.transcript) return skipAssertion("the transcript was not read");
        const ids = branch.transcript.getField("turns").pluckField("id");
        expect(ids).toMeetCondition(copiedTurns.length === 1, "one turn from the source, and the branching task");
        expect(ids.getField(copiedTurns.length)).toEqual(branch.task.id);
        const [user] = copiedTurns.map((turn) => turn.getField("user"));
        if (user?.string) expect(user).toContain(files.original.token);
        else skipAssertion("the turn has no user text");
      },
      "sessions.branch-turns-imported"({ branch }) {
        for (const turn of getCopiedTurns(branch)) expect(turn).atField("imported").toEqual(true);
      },
      "sessions.branch-turns-new-ids"({ branch }) {
        for (const turn of getCopiedTurns(branch)) expect(turn).atField("id").notToEqual(branch.branchPoint.id);
      },
      "sessions.branch-turns-no-cost"({ branch: { copy } }) {
        if (!copy?.ok) return skipAssertion("GET of the copied turn did not return 2xx");
        const usage = copy.getField("usage");
        expect(usage).toMeetCondition(!usage.getEntries().some(([, count]) => count.number), "null, or counts of zero");
      },
    },
  }),
  defineCheck({
    id: "B-102",
    title:
      "A branch's session_id and branched_from are the same in the create response, stream events and stored response",
    uses: { branch: branchProbe, streamed: markOptional(branchFromQuestionProbe) },
    verifies: {
      "sessions.branch-origin-every-mode"({ branch, streamed }) {
        // An origin that is already wrong in the create response is covered by another requirement.
        if (branch.task.getField("metadata.branched_from").value !== branch.branchPoint.id) {
          throwBlocked(
            "sessions.branch-origin-on-response",
            branch.task.getField("metadata.branched_from"),
            branch.branchPoint.id,
          );
        }
        expectConsistentOrigin(branch);
        if (streamed) expectConsistentOrigin(streamed);
        else skipAssertion("no streamed branch was created");
      },
    },
  }),
  defineCheck({
    id: "B-103",
    title:
      "branch: true from a later turn copies all turns up to it, and that turn's unanswered question stays pending in the source session",
    uses: { branch: branchFromQuestionProbe },
    verifies: {
      "sessions.branch-leaves-question"({ branch }) {
        const { before, after } = requireNewSession(branch).invalidAnswers;
        if (before.status === 422)
          expect(after).toHaveStatusMatching("the question to be still pending", (status) => status === 422);
        else skipAssertion("the invalid answer before branching did not return 422");
      },
      "sessions.branch-transcript-at-point"({ branch }) {
        const { transcript, source, branchPoint } = branch;
        if (!transcript) return skipAssertion("the transcript was not read");
        expect(transcript.deriveValue("turns from the source", getCopiedTurns(branch).length)).toEqual(
          requireTurnNumber(branchPoint, source),
        );
      },
      // The specification does not say whether imported turns are counted.
      "sessions.branch-origin-turn": ({ branch }) =>
        expectOriginTurn(branch, 2, requireTurnNumber(branch.branchPoint, branch.source)),
    },
  }),
];
