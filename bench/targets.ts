import type { Result } from "./measure.ts";
import { TASK_MS } from "./server.ts";

/** Returns the goal, the measured value and whether the goal is met. `getRowResult` gives another row's result. */
export type Target = (
  result: Result,
  getRowResult: (row: string) => Promise<Result>,
) => Promise<[aim: string, got: string, isMet: boolean]>;

const TASK_SECONDS = TASK_MS / 1000;

const formatRatio = (ratio: number): string => `${ratio.toFixed(2)}x`;

export function expectBelow(
  limit: number,
  metric: "seconds" | "megabytes" | "reportMegabytes" | "addedMs" | "proxyMegabytes",
): Target {
  const unit = {
    seconds: "s",
    megabytes: "MB",
    reportMegabytes: "MB of report",
    addedMs: "ms added",
    proxyMegabytes: "MB in the proxy",
  }[metric];
  return async (result) => [`under ${limit} ${unit}`, result[metric].toPrecision(3), result[metric] < limit];
}

export function expectFasterThan(row: string, factor: number): Target {
  return async (result, getRowResult) => {
    const ratio = (await getRowResult(row)).seconds / result.seconds;
    return [`${factor}x as fast as \`${row}\``, formatRatio(ratio), ratio >= factor];
  };
}

export function expectWithinFactor(factor: number, row: string, metric: "seconds" | "megabytes" = "seconds"): Target {
  const subject = { seconds: "", megabytes: "memory " }[metric];
  return async (result, getRowResult) => {
    const ratio = result[metric] / (await getRowResult(row))[metric];
    return [`${subject}within ${factor}x of \`${row}\``, formatRatio(ratio), ratio <= factor];
  };
}

export function expectFasterThanSerialTasks(tasks: number, factor: number): Target {
  return async (result) => {
    const ratio = (tasks * TASK_SECONDS) / result.seconds;
    return [`${factor}x as fast as ${tasks} tasks in a row`, formatRatio(ratio), ratio >= factor];
  };
}

export function expectWithinChainDuration(factor: number, longestChain: () => Promise<number>): Target {
  return async (result) => {
    const tasks = await longestChain();
    const ratio = result.seconds / (tasks * TASK_SECONDS);
    return [`within ${factor}x of its longest chain, ${tasks} tasks`, formatRatio(ratio), ratio <= factor];
  };
}

/** At most this many, or as many as another row ran. */
export function expectMaxTaskCount(maxTasks: number | string): Target {
  return async (result, getRowResult) => {
    const limit = typeof maxTasks === "number" ? maxTasks : (await getRowResult(maxTasks)).tasks;
    return [`at most ${limit} tasks`, `${result.tasks}`, result.tasks <= limit];
  };
}

export function expectSameVerdicts(row: string): Target {
  return async (result, getRowResult) => {
    const expectedOutcomes = new Set((await getRowResult(row)).outcomes);
    const changed = [...new Set(result.outcomes)].filter((outcome) => !expectedOutcomes.has(outcome));
    const got = changed.length > 0 ? `${changed.length} changed, such as ${changed[0]}` : "the same";
    return [`the verdicts of \`${row}\``, got, result.outcomes.length > 0 && changed.length === 0];
  };
}
