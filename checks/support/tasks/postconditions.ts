/** Conditions that hold after every task, whatever its mode, turn or ending. */

import { percentEncode } from "../../../src/common/address.ts";
import { createExchangeIndex } from "../../../src/traffic/exchange-index.ts";
import { CREATE_RESPONSE_ROUTE, collectResponseHistories } from "../../../src/traffic/response-snapshots.ts";
import {
  defineTrafficProbe,
  type Exchange,
  hasTerminalStatus,
  isFailedWithoutError,
  type Probe,
  type Target,
  type TargetClient,
  Task,
} from "../index.ts";

const findDeletesById = createExchangeIndex(({ request }) =>
  request.method === "DELETE" ? request.path.split(/[/?]/)[3] : undefined,
);
const findReadsByPath = createExchangeIndex(({ request }) => (request.method === "GET" ? request.path : undefined));

/** One read that must reflect a task once it has ended. */
export interface Postcondition {
  /** Undefined if the condition does not apply to the task. */
  getPath(task: Task, target: Target): string | undefined;
  /** Whether a successful read reflects the task. Until it does, the read is repeated, since a server may lag. */
  isSatisfied(read: Exchange, task: Task): boolean;
}

export interface TaskReads {
  task: Task;
  /** The reads that were sent after the task's end and returned before any deletion, oldest first. */
  reads: Exchange[];
  /** The first read that satisfies the condition, or else the last one of a wait that expired. */
  conclusiveRead: Exchange | undefined;
}

/** Returns the run's traffic, and makes the run send the read of `postcondition` after each of its tasks. */
export function definePostconditionProbe(
  postcondition: Postcondition,
  ...minimalProbes: Probe[]
): Probe<readonly Exchange[]> {
  return {
    ...defineTrafficProbe(...minimalProbes),
    async afterEachTask(server, task) {
      const path = isRetained(task) && postcondition.getPath(task, server.target);
      if (path) await pollAsCreator(server, task, path, (read) => postcondition.isSatisfied(read, task));
    },
  };
}

/** Polls `path` with the task's key and version, until `predicate` holds, an error is final or the task is deleted. */
export function pollAsCreator(
  server: TargetClient,
  task: Task,
  path: string,
  predicate: (read: Exchange) => boolean,
): Promise<Exchange> {
  const { credential, headers } = task.createExchange.request;
  const key = credential === "second" ? credential : "first";
  return server.pollUntil(
    { method: "GET", path, key, headers: { "uhp-version": headers["uhp-version"] ?? null } },
    (read) => !read.ok || predicate(read) || Number.isFinite(getDeletionTime(task, server.exchangeLog)),
  );
}

/** Each task of the traffic, in the first state that shows its end. A cancel's body may predate the final output. */
export function collectEndedTasks(exchanges: readonly Exchange[]): Task[] {
  return collectResponseHistories(exchanges).flatMap((history) => {
    const createExchange = history[0]?.exchange;
    const end = history.find(
      ({ exchange, response }) =>
        hasTerminalStatus(response) && (exchange === createExchange || exchange.request.method === "GET"),
    );
    return end && createExchange?.route === CREATE_RESPONSE_ROUTE ? [new Task(createExchange, end.response)] : [];
  });
}

/** When the client received the state in `task`. */
export function getEndTime({ location: { exchange } }: Task): number {
  return exchange.events.find((event) => event.isTerminal)?.arrivedAt ?? exchange.endedAt;
}

/** The tasks of the traffic to which `postcondition` applies, each with its reads. */
export function collectTaskReads(
  exchanges: readonly Exchange[],
  target: Target,
  postcondition: Postcondition,
): TaskReads[] {
  return collectEndedTasks(exchanges).flatMap((task) => {
    const path = isRetained(task) && postcondition.getPath(task, target);
    if (!path) return [];
    const [creator, endedAt, deletedAt] = [
      task.createExchange.request,
      getEndTime(task),
      getDeletionTime(task, exchanges),
    ];
    const laterReads = findReadsByPath(exchanges, path).filter(
      (read) =>
        read.request.sentAt >= endedAt &&
        read.endedAt < deletedAt &&
        (read.ok || read.status === 404 || read.status === 500) &&
        read.request.credential === creator.credential &&
        read.request.headers["uhp-version"] === creator.headers["uhp-version"],
    );
    const conclusiveRead =
      laterReads.find((read) => read.ok && postcondition.isSatisfied(read, task)) ??
      laterReads.findLast((read) => read.waitedMs !== undefined || read.status === 500);
    return [{ task, reads: laterReads, conclusiveRead }];
  });
}

function isRetained(task: Task): boolean {
  const { requestJson, request } = task.createExchange;
  return (
    ["first", "second"].includes(request.credential) &&
    [task, requestJson].every((object) => object.getField("store").value !== false) &&
    ["id", "metadata.session_id"].every((field) => task.getField(field).string) &&
    !isFailedWithoutError(task)
  );
}

/** When a DELETE that may have removed the task's response, session or harness was sent. Infinite if none was. */
function getDeletionTime(task: Task, exchanges: readonly Exchange[]): number {
  const ids = [task, task.createExchange.requestJson]
    .flatMap((object) => ["id", "metadata.session_id", "metadata.harness_id"].map((field) => object.getField(field)))
    .map(({ string }) => string && percentEncode(string));
  const deletions = ids
    .flatMap((id) => findDeletesById(exchanges, id))
    .filter(({ ok, status, isTruncated }) => !isTruncated && (ok || status >= 500));
  return Math.min(...deletions.map(({ request }) => request.sentAt));
}
