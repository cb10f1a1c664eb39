/** Classifies tasks by mode, turn and ending, so that a finding can name the cells of the task matrix that have it. */
import type { Exchange } from "./exchange.ts";
import { parseObjectPath } from "./object-references.ts";
import type { ObservedValue } from "./observed-value.ts";
import { CREATE_RESPONSE_ROUTE, collectResponseHistories, hasTerminalStatus } from "./response-snapshots.ts";

export const TASK_MODES = ["blocking", "streamed", "background"] as const;
export const TASK_TURNS = ["first", "continued"] as const;

/** Each ending, and its description after "that". */
const ENDING_PHRASES = {
  completed: "complete",
  cancelled: "are cancelled",
  timeout: "run out of time",
  max_steps: "run out of steps",
  input_required: "wait for input",
  failed: "fail",
} as const;
const MAX_LISTED_VALUE_COUNT = 3;

export type TaskEnding = keyof typeof ENDING_PHRASES;
export const TASK_ENDINGS = Object.keys(ENDING_PHRASES) as TaskEnding[];

export interface TaskCell {
  mode: (typeof TASK_MODES)[number];
  turn: (typeof TASK_TURNS)[number];
  ending?: TaskEnding;
  /** The description of its payload, after "with". */
  payload?: string;
  previousEnding?: TaskEnding;
}

interface ClassifiedTask {
  createExchange: Exchange;
  id: string | undefined;
  sessionId: string | undefined;
  cell: TaskCell;
  /** Whether it is a scenario's task, or continues one. */
  isInMatrix: boolean;
}

const scenarioLabels = new WeakMap<Exchange, Pick<TaskCell, "ending" | "payload">>();

/** Records the ending that a task was meant to have, which a defective server may not give it. */
export function labelScenarioTask(createExchange: Exchange, label: Pick<TaskCell, "ending" | "payload">): void {
  scenarioLabels.set(createExchange, label);
}

function getTaskEnding(response: ObservedValue | undefined): TaskEnding | undefined {
  const status = response?.getField("status").value;
  const ending = status === "incomplete" ? response?.getField("incomplete_details.reason").value : status;
  return TASK_ENDINGS.find((candidate) => candidate === ending);
}

function classifyTasks(exchanges: readonly Exchange[]): ClassifiedTask[] {
  const histories = new Map(collectResponseHistories(exchanges).map((history) => [history[0]?.exchange, history]));
  const endingById = new Map<string | undefined, TaskEnding | undefined>();
  const scenarioIds = new Set<string | undefined>();
  const taskRequests = exchanges.filter(({ route }) => route === CREATE_RESPONSE_ROUTE);
  return taskRequests
    .toSorted((a, b) => a.request.sentAt - b.request.sentAt)
    .map((createExchange) => {
      const history = histories.get(createExchange) ?? [];
      const { stream, background, previous_response_id: previousId } = Object(createExchange.requestJson.value);
      const cell: TaskCell = {
        mode: stream ? "streamed" : background ? "background" : "blocking",
        turn: previousId ? "continued" : "first",
        ending: getTaskEnding(history.find(({ response }) => hasTerminalStatus(response))?.response),
        previousEnding: previousId ? endingById.get(previousId) : undefined,
        ...scenarioLabels.get(createExchange),
      };
      const id = history[0]?.id;
      endingById.set(id, cell.ending);
      if (id && scenarioLabels.has(createExchange)) scenarioIds.add(id);
      const isInMatrix = scenarioLabels.has(createExchange) || scenarioIds.has(previousId);
      const sessionId = history.at(-1)?.response.getField("metadata.session_id").string;
      return { createExchange, id, sessionId, cell, isInMatrix };
    });
}

/** The task that `exchange` creates or reads. For a request on a session, the session's latest task. */
function findTask(exchange: Exchange, tasks: ClassifiedTask[]): ClassifiedTask | undefined {
  const { id } = parseObjectPath(exchange.request.path);
  return tasks.findLast(
    (task) =>
      task.createExchange === exchange ||
      (id !== undefined &&
        (task.id === id || (task.sessionId === id && task.createExchange.request.sentAt < exchange.request.sentAt))),
  );
}

/**
 * What the tasks of `failingExchanges` have in common, such as "only streamed continuations".
 * Undefined if nothing sets them apart, or if none is of the matrix: another task may differ in more than its cell.
 */
export function describeTaskCells(failingExchanges: Exchange[], exchanges: readonly Exchange[]): string | undefined {
  if (!exchanges.some((exchange) => scenarioLabels.has(exchange))) return undefined;
  const tasks = classifyTasks([...exchanges]);
  const failingTasks = [...new Set(failingExchanges)].map((exchange) => findTask(exchange, tasks));
  if (failingTasks.includes(undefined) || !failingTasks.some((task) => task?.isInMatrix)) return undefined;

  let candidates = tasks.map(({ cell }) => cell);
  /** The failing values of `key`, if the remaining candidates have others. Narrows the candidates to them. */
  function narrowCandidates<Key extends keyof TaskCell>(key: Key): NonNullable<TaskCell[Key]>[] {
    const values = [...new Set(failingTasks.map((task) => task?.cell[key]))].sort();
    const matchingCells = candidates.filter((cell) => values.includes(cell[key]));
    const hasOtherValues = candidates.some((cell) => !values.includes(cell[key]) && (cell[key] || key === "payload"));
    if (!hasOtherValues || values.includes(undefined) || values.length > MAX_LISTED_VALUE_COUNT) return [];
    candidates = matchingCells;
    return values as NonNullable<TaskCell[Key]>[];
  }
  const formatEndings = (endings: TaskEnding[]): string => endings.map((ending) => ENDING_PHRASES[ending]).join(" or ");

  const payloads = narrowCandidates("payload");
  const modes = narrowCandidates("mode");
  const [turn] = narrowCandidates("turn");
  const endings = narrowCandidates("ending");
  const previousEndings = narrowCandidates("previousEnding");
  const description = [
    modes.join(" or "),
    { first: "first turns", continued: "continuations", any: "tasks" }[turn ?? "any"],
    payloads.length > 0 && `with ${payloads.join(" or ")}`,
    endings.length > 0 && `that ${formatEndings(endings)}`,
    previousEndings.length > 0 &&
      !previousEndings.includes("completed") &&
      `after tasks that ${formatEndings(previousEndings)}`,
  ]
    .filter(Boolean)
    .join(" ");
  return description === "tasks" ? undefined : `only ${description}`;
}
