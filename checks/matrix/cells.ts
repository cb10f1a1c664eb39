/** The 36 cells of the task matrix, and the means to evaluate a group of scenarios. */
import { TASK_ENDINGS, TASK_MODES, TASK_TURNS, type TaskEnding } from "../../src/traffic/task-cells.ts";
import {
  markOptional,
  type Probe,
  type ProbeDependencies,
  skipAssertion,
  throwNotApplicable,
} from "../support/index.ts";
import { defineTaskScenario, plainScenarioProbe, type ScenarioResult } from "./scenario.ts";

function defineCells(ending: TaskEnding): Probe<ScenarioResult>[] {
  // The first is a streamed or a blocking first turn, which every server with the ending can reach.
  const modes = ending === "cancelled" ? (["streamed", "blocking", "background"] as const) : TASK_MODES;
  return modes.flatMap((mode) =>
    TASK_TURNS.map((turn) =>
      ending === "completed" && mode === "blocking" && turn === "first"
        ? plainScenarioProbe
        : defineTaskScenario({ mode, turn, ending }),
    ),
  );
}

export const CELL_PROBES = Object.fromEntries(TASK_ENDINGS.map((ending) => [ending, defineCells(ending)])) as Record<
  TaskEnding,
  Probe<ScenarioResult>[]
>;

/** A check's `uses`. The first probe is required, so that its skip reason is the check's. */
export function buildScenarioUses(probes: Probe[]): ProbeDependencies {
  return Object.fromEntries(probes.map((probe, index) => [index, index === 0 ? probe : markOptional(probe)]));
}

interface ScenarioClause<Result> {
  /** Whether the scenario reached the state that the requirement is about. By default, every one does. */
  appliesTo?(result: Result): unknown;
  /** Why it did not. */
  skipReason?: string;
  assert(result: Result): unknown;
}

/** A clause over the probes of `buildScenarioUses`. It is not applicable if it applies to none of their results. */
export function buildScenarioClause<Result extends ScenarioResult = ScenarioResult>({
  appliesTo = () => true,
  skipReason = "no scenario ran",
  assert,
}: ScenarioClause<Result>): (data: Record<string, unknown>) => void {
  return (data) => {
    const results = Object.values(data) as Result[];
    if (!results.some(appliesTo)) throwNotApplicable(skipReason);
    for (const result of results) {
      if (appliesTo(result)) assert(result);
      else skipAssertion(`${formatScenario(result)}: ${skipReason}`);
    }
  };
}

function formatScenario({ mode, turn, ending, payload }: ScenarioResult): string {
  return `${mode}, ${turn} turn, ${payload?.label ?? ending}`;
}
