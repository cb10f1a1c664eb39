import { isDeepStrictEqual } from "node:util";
import { getFileCitations } from "../../src/traffic/citations.ts";
import { CREATE_RESPONSE_ROUTE } from "../../src/traffic/response-snapshots.ts";
import { containsText } from "../../src/traffic/text-search.ts";
import { BOUNDARY_BYTES } from "../support/boundary-values.ts";
import { getWrittenPaths } from "../support/files/write-evidence.ts";
import {
  defineCheck,
  defineTrafficProbe,
  type Exchange,
  encodePath,
  expect,
  hasTerminalStatus,
  type ObservedValue,
  type Probe,
  type Target,
  type Task,
  TERMINAL_STATUSES,
  throwNotApplicable,
} from "../support/index.ts";
import { getNormalizedBaseName } from "../support/sample-files.ts";
import { contextSetupTaskProbe } from "../support/sessions/conversation-context-probes.ts";
import { continuedTaskProbe } from "../support/sessions/probes.ts";
import { toolCancelProbe } from "../support/sessions/tool-cancel-probes.ts";
import { contradictsFinalResponse, normalizeOutput } from "../support/streaming/output.ts";
import {
  collectEndedTasks,
  collectTaskReads,
  definePostconditionProbe,
  getEndTime,
  type Postcondition,
  pollAsCreator,
  type TaskReads,
} from "../support/tasks/postconditions.ts";
import { getPromptTexts } from "../support/tasks/task-helpers.ts";

const MINIMAL_PROBES = [continuedTaskProbe, contextSetupTaskProbe, toolCancelProbe];

const STABLE_FIELDS = [
  "status",
  "created_at",
  "model",
  "previous_response_id",
  "error.code",
  "incomplete_details.reason",
  "usage.input_tokens",
  "usage.output_tokens",
  "usage.total_tokens",
  "metadata.session_id",
  "metadata.harness_id",
  "metadata.requested_model",
  "metadata.model_fallback",
];

/** Pairs of a stored value and the returned value that it must equal. A server may add to a stored response. */
function pairStoredValues(read: Exchange, task: Task): [ObservedValue, ObservedValue][] {
  const getCitedIds = (response: ObservedValue): ObservedValue =>
    response.deriveValue(
      "files cited",
      getFileCitations(response)
        .map((file) => file.getField("file_id").string)
        .sort(),
    );
  const selectors = STABLE_FIELDS.filter((field) => (task.getField(field).value ?? null) !== null).map(
    (field) => (response: ObservedValue) => response.getField(field),
  );
  // A cancel may end the stream before the harness has handed over its output and usage.
  if (task.status === "cancelled") return [[read.getField("status"), task.getField("status")]];
  if (task.getField("output").isPresent) selectors.push((response) => normalizeOutput(response.getField("output")));
  if (getFileCitations(task).length > 0) selectors.push(getCitedIds);
  return selectors.map((select) => [select(read), select(task)]);
}

function matchesTask(read: Exchange, task: Task): boolean {
  return pairStoredValues(read, task).every(([stored, returned]) => isDeepStrictEqual(stored.value, returned.value));
}

const STORED_RESPONSE: Postcondition = {
  // The result of a task that was polled to its end is already the stored response.
  getPath: (task) =>
    task.location.exchange === task.createExchange ? encodePath`/v1/responses/${task.id}` : undefined,
  isSatisfied: (read, task) => matchesTask(read, task) || contradictsFinalResponse(read, task),
};

const firstReadsProbe = definePostconditionProbe(STORED_RESPONSE, ...MINIMAL_PROBES);

/** Also reads the response that each task continued, which that task must not have changed. */
const storedResponsesProbe: Probe<readonly Exchange[]> = {
  ...firstReadsProbe,
  afterEachTask(server, task) {
    const previousId = task.createExchange.requestJson.getField("previous_response_id").string;
    return Promise.all([
      firstReadsProbe.afterEachTask?.(server, task),
      previousId && pollAsCreator(server, task, encodePath`/v1/responses/${previousId}`, () => true),
    ]);
  },
};

function buildStoredResponseClause(
  isStreamed: boolean,
  assertReads: (taskReads: TaskReads) => void,
): (data: { exchanges: readonly Exchange[] }, target: Target) => void {
  return ({ exchanges }, target) =>
    collectTaskReads(exchanges, target, STORED_RESPONSE)
      .filter(({ task }) => task.events.length > 0 === isStreamed)
      .forEach(assertReads);
}

function expectStoredAsReturned({ task, reads, conclusiveRead }: TaskReads): void {
  if (!conclusiveRead) return;
  const latestRead = reads.slice(reads.indexOf(conclusiveRead)).findLast(hasTerminalStatus) ?? conclusiveRead;
  expect(latestRead).toHaveStatus(200);
  for (const [stored, returned] of pairStoredValues(latestRead, task)) expect(stored).toEqual(returned);
}

function expectStoredImmediately({ task, reads: [firstRead], conclusiveRead }: TaskReads): void {
  // A response that never matches is reported by T-450.
  if (!firstRead || !conclusiveRead?.ok || !matchesTask(conclusiveRead, task)) return;
  const lagMs = Math.round(conclusiveRead.request.sentAt - getEndTime(task));
  expect(firstRead).toMeetCondition(
    conclusiveRead.request.sentAt <= firstRead.request.sentAt,
    "the ended response in the first read after its end",
    `${firstRead.ok ? "an earlier state" : `status ${firstRead.status}`}, and the ended response ${lagMs} ms later`,
  );
}

/** Line by line, because a server may trim a text, join its parts or normalize its line endings. */
function findMissingLine(observed: ObservedValue, texts: string[]): string | undefined {
  const storedJson = JSON.stringify(observed.value ?? null);
  return texts
    .flatMap((text) => text.split(/[\r\n]/))
    .find((line) => !storedJson.includes(JSON.stringify(line.trim()).slice(1, -1)));
}

function expectContainsTexts(observed: ObservedValue, texts: string[], description: string): void {
  const missingLine = findMissingLine(observed, texts);
  expect(observed).toMeetCondition(
    missingLine === undefined,
    `all of ${description}`,
    `a value without its line ${JSON.stringify(missingLine?.slice(0, 80))}`,
  );
}

const INPUT_ITEMS: Postcondition = {
  getPath: (task) =>
    getPromptTexts(task).length > 0 && (task.createExchange.request.body?.length ?? 0) < BOUNDARY_BYTES.past1Mib
      ? encodePath`/v1/responses/${task.id}/input_items`
      : undefined,
  isSatisfied: (read) => read.getField("data").getItems().length > 0,
};

function findTurn(read: Exchange, task: Task): ObservedValue {
  return read.getField("turns").findItem("id", task.id);
}

/** Other checks report turns without response ids or with statuses of their own. */
function hasStandardTurns(read: Exchange): boolean {
  const turns = read.getField("turns");
  const isStandardTurn = (turn: ObservedValue): boolean =>
    turn.getField("id").string?.startsWith("resp_") === true &&
    ["in_progress", ...TERMINAL_STATUSES].includes(turn.getField("status").string ?? "");
  return Array.isArray(turns.value) && turns.getItems().every(isStandardTurn);
}

const SESSION_TURN: Postcondition = {
  getPath: (task, { capabilities }) =>
    capabilities.has("session_listing") ? encodePath`/v1/sessions/${task.sessionId}/turns` : undefined,
  isSatisfied: (read, task) => !hasStandardTurns(read) || hasTerminalStatus(findTurn(read, task)),
};

function buildTurnClause(
  assertTurn: (turn: ObservedValue, task: Task, read: Exchange) => unknown,
): (data: { exchanges: readonly Exchange[] }, target: Target) => void {
  return ({ exchanges }, target) => {
    const taskReads = collectTaskReads(exchanges, target, SESSION_TURN);
    const conclusiveReads = taskReads.flatMap(({ conclusiveRead }) => (conclusiveRead?.ok ? [conclusiveRead] : []));
    if (conclusiveReads.length > 0 && !conclusiveReads.some(hasStandardTurns))
      throwNotApplicable("GET /v1/sessions/{id}/turns returned no turn with both a response id and a response status");
    for (const { task, conclusiveRead: read } of taskReads)
      if (read?.ok && hasStandardTurns(read)) assertTurn(findTurn(read, task), task, read);
  };
}

function getCitedNames(task: Task): string[] {
  return getFileCitations(task).flatMap((citation) => citation.getField("filename").string ?? []);
}

/** A file is listed if an entry has its name, or the id of its citation. */
function isFileListed(read: Exchange, task: Task, path: string): boolean {
  const hasName = (file: ObservedValue): boolean =>
    getNormalizedBaseName(file.getField("filename").string) === getNormalizedBaseName(path);
  const citedId = getFileCitations(task).find(hasName)?.getField("file_id").string;
  return read
    .getField("files")
    .getItems()
    .some((entry) => hasName(entry) || (citedId !== undefined && containsText(entry, citedId)));
}

const SESSION_FILES: Postcondition = {
  getPath: (task, { capabilities }) =>
    capabilities.has("files_output") && [...getWrittenPaths(task), ...getCitedNames(task)].length > 0
      ? encodePath`/v1/sessions/${task.sessionId}/files`
      : undefined,
  isSatisfied: (read, task) =>
    [...getWrittenPaths(task), ...getCitedNames(task)].every((path) => isFileListed(read, task, path)),
};

function buildListedFilesClause(
  getPaths: (task: Task) => string[],
): (data: { exchanges: readonly Exchange[] }, target: Target) => void {
  return ({ exchanges }, target) => {
    const taskReads = collectTaskReads(exchanges, target, SESSION_FILES);
    if (taskReads.length === 0) throwNotApplicable("no task cited a file or showed a tool call that wrote one");
    for (const { task, conclusiveRead: read } of taskReads) {
      if (!read?.ok) continue;
      const filenames = read.getField("files").pluckField("filename");
      for (const path of getPaths(task))
        expect(filenames).toMeetCondition(isFileListed(read, task, path), `to find ${path} among them`);
    }
  };
}

/** The continuations that were accepted, or were sent after the previous task's end while no other was pending. */
function collectIdleContinuations(exchanges: readonly Exchange[]): Exchange[] {
  const tasks = collectEndedTasks(exchanges);
  const getPreviousId = (post: Exchange): string | undefined =>
    post.requestJson.getField("previous_response_id").string;
  const continuationRequests = exchanges.filter((post) => post.route === CREATE_RESPONSE_ROUTE && getPreviousId(post));
  const sessionIdByResponseId = new Map(
    tasks.map((task) => [task.getField("id").string, task.getField("metadata.session_id").string]),
  );
  const getSessionId = (post: Exchange): string | undefined => sessionIdByResponseId.get(getPreviousId(post));
  const endTimeByPost = new Map(tasks.map((task) => [task.createExchange, getEndTime(task)]));
  return continuationRequests.filter((post) => {
    const previousTask = tasks.find((task) => task.getField("id").value === getPreviousId(post));
    const isPending = (other: Exchange): boolean =>
      other !== post &&
      other.ok &&
      getSessionId(other) === getSessionId(post) &&
      other.request.sentAt <= post.endedAt &&
      (endTimeByPost.get(other) ?? Number.POSITIVE_INFINITY) >= post.request.sentAt;
    return (
      previousTask &&
      (post.ok || (getEndTime(previousTask) < post.request.sentAt && !continuationRequests.some(isPending)))
    );
  });
}

export default [
  defineCheck({
    id: "T-450",
    title:
      "After every task, and after its next turn, GET /v1/responses/{id} equals the response that the task returned",
    uses: { exchanges: storedResponsesProbe },
    verifies: {
      "tasks.get-stored": buildStoredResponseClause(false, expectStoredAsReturned),
      "streaming.paths-agree": buildStoredResponseClause(true, expectStoredAsReturned),
    },
  }),
  defineCheck({
    id: "T-451",
    title:
      "GET /v1/responses/{id} returns the finished response immediately after the blocking POST returns or the stream's terminal event arrives",
    uses: { exchanges: storedResponsesProbe },
    verifies: {
      "tasks.get-stored-immediately": buildStoredResponseClause(false, expectStoredImmediately),
      "streaming.stored-before-terminal": buildStoredResponseClause(true, expectStoredImmediately),
    },
  }),
  defineCheck({
    id: "T-452",
    title: "After every task, GET /v1/responses/{id}/input_items contains the whole text of its message",
    uses: { exchanges: definePostconditionProbe(INPUT_ITEMS, ...MINIMAL_PROBES) },
    verifies: {
      "tasks.input-items"({ exchanges }, target) {
        for (const { task, conclusiveRead: read } of collectTaskReads(exchanges, target, INPUT_ITEMS)) {
          const hasNextPage = read?.getField("has_more").value || read?.getField("next_cursor").value;
          if (!read || hasNextPage) continue;
          expect(read).toHaveStatus(200);
          expectContainsTexts(read.getField("data"), getPromptTexts(task), "the task's message");
        }
      },
    },
  }),
  defineCheck({
    id: "C-450",
    title: "POST /v1/responses that continues a finished task does not return 409 session_busy",
    uses: { exchanges: defineTrafficProbe(...MINIMAL_PROBES) },
    verifies: {
      "lifecycle.session-idle-after-terminal"({ exchanges }) {
        for (const taskRequest of collectIdleContinuations(exchanges))
          expect(taskRequest).toHaveStatusMatching("no session_busy", () => taskRequest.errorCode !== "session_busy");
      },
    },
  }),
  defineCheck({
    id: "X-450",
    title: "After every task, GET /v1/sessions/{id}/turns lists a turn with that task's status",
    uses: { exchanges: definePostconditionProbe(SESSION_TURN, ...MINIMAL_PROBES) },
    verifies: {
      "sessions.turns": buildTurnClause((_, task, read) =>
        expect(read.getField("turns").pluckField("id")).toContain(task.id),
      ),
      "sessions.turn-status": buildTurnClause(
        (turn, task) => turn.isPresent && expect(turn).atField("status").toEqualSameField(task),
      ),
      "sessions.turn-user": buildTurnClause(
        (turn, task) =>
          turn.getField("user").string &&
          getPromptTexts(task).length === 1 &&
          expectContainsTexts(turn.getField("user"), getPromptTexts(task), "the task's message"),
      ),
    },
  }),
  defineCheck({
    id: "X-451",
    title:
      "After every task, GET /v1/sessions/{id}/files lists each file that the task cited or wrote with a tool call",
    uses: { exchanges: definePostconditionProbe(SESSION_FILES, ...MINIMAL_PROBES) },
    verifies: {
      "files.produced-files-are-artifacts": buildListedFilesClause(getWrittenPaths),
      "files.list-every-artifact": buildListedFilesClause(getCitedNames),
    },
  }),
];
