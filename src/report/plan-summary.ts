import type { ConformanceClass } from "../protocol/capabilities.ts";

/** What a run will do, known before any task is sent. */
export interface PlanSummary {
  target: string;
  version: string;
  class: ConformanceClass;
  thorough: boolean;
  seed: number;
  /** The harness and model that tasks run on; null when the run starts none. */
  harness: { id: string; base: string; model: string } | null;
  /** Every selected check. `skip` is the reason when it will not run. */
  checks: { id: string; title: string; skip: string | null }[];
  /** The most agent tasks that a conformant server will be asked to run. */
  agentTasks: number;
  /** The most that any server can start, even one that accepts every invalid request. The run enforces it. */
  worstCaseAgentTasks: number;
  /** How many of `agentTasks` must run one after another. */
  longestChain: number;
}
