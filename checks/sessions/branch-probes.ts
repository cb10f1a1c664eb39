import { skipWithoutCapability } from "../../src/definition/gates.ts";
import { buildArchiveRequest } from "../support/files/session-artifacts.ts";
import {
  createUnknownId,
  defineProbe,
  type Exchange,
  encodePath,
  hasTerminalStatus,
  type Step,
  type TargetClient,
  type Task,
  type TaskFields,
  throwBlocked,
} from "../support/index.ts";
import { buildTextSample, buildWriteFileStep, type SampleFile } from "../support/sample-files.ts";
import { getImportedTurns, pollTranscript } from "../support/sessions/transcript.ts";
import { buildSleepCommand } from "../support/sleep-command.ts";
import { importedHistoryProbe } from "../support/tasks/history-probes.ts";
import { pendingConfirmProbe, sendAnswerExpectingRejection } from "../support/tasks/question-probes.ts";
import { extractZipEntries } from "../support/unzip.ts";

const NON_BOOLEAN_VALUES = ["yes", "true", 1, 0, {}];

/** A session's files and turns at one point in time. */
interface SessionSnapshot {
  archive: Exchange;
  transcript: Exchange | undefined;
}

/** A request that referenced a running response, and whether that response was still running afterwards. */
interface ConcurrentRequest {
  exchange: Exchange;
  wasRunning: boolean;
}

/** Three requests set `branch: true`, one per mode. `withFalse` sends `branch: false` and `withNull` sends null. */
type ConcurrentRequests = Record<"blocking" | "streamed" | "background" | "withFalse" | "withNull", ConcurrentRequest>;

/** A task that created a branch, with its stored response, session and transcript. */
export interface Branch {
  transcript: Exchange | undefined;
  branchPoint: Task;
  task: Task;
  stored: Exchange;
  session: Exchange;
}

/** Returns the sorted file contents of `archive`. Files are identified by content: entry names are unspecified. */
export function getArchiveContents(archive: Exchange): string[] | undefined {
  const entries = archive.ok ? extractZipEntries(archive.bytes) : undefined;
  return entries?.map((bytes) => Buffer.from(bytes).toString().trim()).sort();
}

/** Reads the transcript, and polls the archive until it contains `expectedFile`. */
async function takeSessionSnapshot(
  server: TargetClient,
  task: Task,
  expectedFile?: SampleFile,
): Promise<SessionSnapshot> {
  const transcript = await pollTranscript(server, task);
  const archive = await server.pollUntil(
    buildArchiveRequest(task.sessionId),
    (exchange) => !expectedFile || (getArchiveContents(exchange)?.includes(expectedFile.token) ?? true),
  );
  return { transcript, archive };
}

async function createBranch(server: TargetClient, branchPoint: Task, fields?: TaskFields): Promise<Branch> {
  const request = { previous_response_id: branchPoint.id, branch: true, ...fields };
  const task = await server.runTask(request, { requirementId: "sessions.branch-new-session" });
  const transcript = await pollTranscript(server, task);
  const [stored, session] = await Promise.all([
    server.get(encodePath`/v1/responses/${task.id}`),
    server.get(encodePath`/v1/sessions/${task.sessionId}`),
  ]);
  return { transcript, branchPoint, task, stored, session };
}

async function sendConcurrentRequests(server: TargetClient, id: string): Promise<ConcurrentRequests> {
  const sendConcurrentRequest = async (fields: TaskFields): Promise<ConcurrentRequest> => {
    const exchange = await server.sendTaskExpectingRejection({ previous_response_id: id, ...fields });
    return {
      exchange,
      wasRunning: (await server.get(encodePath`/v1/responses/${id}`)).getField("status").value === "in_progress",
    };
  };
  const [blocking, streamed, background, withFalse, withNull] = await Promise.all([
    sendConcurrentRequest({ branch: true }),
    sendConcurrentRequest({ branch: true, stream: true }),
    sendConcurrentRequest({ branch: true, background: true }),
    sendConcurrentRequest({ branch: false, background: true }),
    sendConcurrentRequest({ branch: null, background: true }),
  ]);
  return { blocking, streamed, background, withFalse, withNull };
}

/** Two tasks: the first writes a file, the second rewrites it and adds another while branch requests are sent. */
export const branchSourceProbe = defineProbe({
  bypassQueue: true,
  taskCount: 2,
  notApplicableIf: skipWithoutCapability("session_branching"),
  async run(server) {
    const files = {
      original: buildTextSample("plan.txt"),
      rewritten: buildTextSample("plan.txt"),
      added: buildTextSample("more.txt"),
    };
    const firstTask = await server.runTask({ steps: [buildWriteFileStep(files.original)] });
    const firstSnapshot = await takeSessionSnapshot(server, firstTask, files.original);
    // Keeps even an instantaneous agent running while a branch is requested.
    const sleepStep: Step = { do: "runCommand", command: buildSleepCommand(server) };
    const steps = [sleepStep, buildWriteFileStep(files.rewritten), buildWriteFileStep(files.added)];
    const handle = await server.startTask(
      { previous_response_id: firstTask.id, background: true, steps },
      { requirementId: "sessions.continue" },
    );
    const racingExchanges = hasTerminalStatus(handle.task)
      ? undefined
      : await sendConcurrentRequests(server, handle.id);
    return {
      files,
      first: firstTask,
      firstSnapshot,
      concurrentRequests: racingExchanges,
      later: await handle.waitForTerminalStatus(),
    };
  },
});

/** Branches from the source's first response, with a snapshot of the source session before and after. */
export const branchProbe = defineProbe({
  taskCount: 1,
  changes: { source: branchSourceProbe },
  async run(server, { source: { files, first, later } }) {
    const snapshotBefore = await takeSessionSnapshot(server, later, files.added);
    const createdBranch = await createBranch(server, first);
    const { archive } = await takeSessionSnapshot(server, createdBranch.task, files.original);
    const copyId = createdBranch.transcript?.getField("turns.0.id").string;
    const isCopy = copyId && copyId !== first.id && copyId !== createdBranch.task.id;
    const copiedTurnRead = isCopy ? await server.get(encodePath`/v1/responses/${copyId}`) : undefined;
    return {
      ...createdBranch,
      archive,
      copy: copiedTurnRead,
      before: snapshotBefore,
      after: await takeSessionSnapshot(server, later),
    };
  },
});

export const continuedBranchProbe = defineProbe({
  taskCount: 1,
  changes: { branch: branchProbe },
  run: (server, { branch: { task } }) =>
    server.runTask({ previous_response_id: task.id }, { requirementId: "sessions.continue" }),
});

/** Sends `branch: true` with `metadata.session_id` and no `previous_response_id`. */
export const branchWithoutPreviousIdProbe = defineProbe({
  changes: { source: branchSourceProbe },
  async run(server, { source: { later } }) {
    const transcriptBefore = await pollTranscript(server, later);
    const exchange = await server.sendTaskExpectingRejection({
      branch: true,
      metadata: { session_id: later.sessionId },
    });
    return { before: transcriptBefore, exchange, after: await pollTranscript(server, later) };
  },
});

export const rejectedBranchesProbe = defineProbe({
  changes: { source: branchSourceProbe },
  async run(server, { source: { first } }) {
    const branchFromUnknownId = (fields?: TaskFields): Promise<Exchange> =>
      server.sendTaskExpectingRejection({ previous_response_id: createUnknownId("resp_"), branch: true, ...fields });
    const mistypedExchanges: Exchange[] = [];
    for (const value of NON_BOOLEAN_VALUES)
      mistypedExchanges.push(await server.sendFollowUpExpectingRejection(first.id, { branch: value }));
    return {
      mistyped: mistypedExchanges,
      unknown: await branchFromUnknownId(),
      unknownInOtherModes: [
        await branchFromUnknownId({ stream: true }),
        await branchFromUnknownId({ background: true }),
      ],
      withSessionHint: await branchFromUnknownId({ metadata: { session_id: first.sessionId } }),
    };
  },
});

export const branchFromImportProbe = defineProbe({
  changes: { history: importedHistoryProbe },
  notApplicableIf: skipWithoutCapability("session_branching"),
  async run(server, { history: { task, transcript } }) {
    const id = getImportedTurns(transcript)[0]?.getField("id").string;
    if (!id || id === task.id)
      throwBlocked("tasks.history-kept-as-turns", (transcript ?? task).getField("turns"), "an imported turn");
    return server.sendFollowUpExpectingRejection(id, { branch: true });
  },
});

/** A streamed branch, with `metadata.session_id`, from a second task with a pending question. May follow imports. */
export const branchFromQuestionProbe = defineProbe({
  taskCount: 1,
  changes: { pending: pendingConfirmProbe },
  notApplicableIf: skipWithoutCapability("session_branching"),
  async run(server, { pending }) {
    // An invalid answer tests whether the question is pending, without consuming it.
    const sendInvalidAnswer = (): Promise<Exchange> => sendAnswerExpectingRejection(server, pending, "perhaps");
    const answerBeforeBranch = await sendInvalidAnswer();
    const source = await pollTranscript(server, pending.questionTask);
    const fields = { stream: true, metadata: { session_id: pending.questionTask.sessionId } };
    const createdBranch = await createBranch(server, pending.questionTask, fields);
    return {
      ...createdBranch,
      source,
      invalidAnswers: { before: answerBeforeBranch, after: await sendInvalidAnswer() },
    };
  },
});
