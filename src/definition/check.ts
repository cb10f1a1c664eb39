import type { Target } from "../driver/target.ts";
import { getRequirement, type Requirement } from "../protocol/requirements.ts";
import type { ProbeData, ProbeDependencies } from "./probe.ts";

/** Assertions that verify one requirement, or several together. */
export interface Clause {
  requirements: Requirement[];
  evaluate(data: Record<string, unknown>, target: Target): void;
}

export interface Check {
  id: string;
  title: string;
  uses: ProbeDependencies;
  clauses: Clause[];
  /** Whether it runs only under `--thorough`. */
  isThorough: boolean;
  /** The requirements of all clauses. The first determines the chapter and the specification link. */
  requirements: [Requirement, ...Requirement[]];
}

interface CheckDefinition<U extends ProbeDependencies> {
  id: string;
  title: string;
  /** For a check that needs many tasks or requests: it runs only under `--thorough`. */
  isThorough?: boolean;
  uses: U;
  /**
   * Assertions by requirement id. Space-separated ids share one function.
   * A clause runs only if its requirements apply. A clause that makes no assertion verifies nothing.
   */
  verifies: Record<string, (data: ProbeData<U>, target: Target) => unknown>;
}

export function defineCheck<U extends ProbeDependencies>(definition: CheckDefinition<U>): Check {
  const { id, title, isThorough = false, uses, verifies } = definition;
  const clauses = Object.entries(verifies).map(
    ([ids, evaluate]): Clause => ({
      requirements: [...new Set(ids.split(" ").map(getRequirement))],
      evaluate: evaluate as (data: Record<string, unknown>, target: Target) => void,
    }),
  );
  const [first, ...rest] = new Set(clauses.flatMap((clause) => clause.requirements));
  if (!first) throw new Error(`Check ${id} verifies no requirement. Add a requirement id to its verifies field`);
  return { id, title, isThorough, uses, clauses, requirements: [first, ...rest] };
}
