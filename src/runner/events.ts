import type { Advisory, CheckResult } from "../report/model.ts";
import type { PlanSummary } from "../report/plan-summary.ts";

export type RunEvent =
  | { type: "planned"; plan: PlanSummary }
  | { type: "tasks"; started: number; running: number }
  | { type: "checked"; result: CheckResult; advisories: Advisory[] }
  | { type: "cleaning"; objects: number };
