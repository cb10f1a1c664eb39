import { getAllRequirements, getRequirement, type Requirement } from "../protocol/requirements.ts";
import type { Suite } from "./prove.ts";

export interface RequirementCoverage {
  rule: Requirement;
  checks: string[];
  /** `prove` fails unless each of these is caught breaking the rule. */
  defects: string[];
}

/** Every rule of the protocol, with the checks that verify it and the defects that break it. */
export function computeCoverage({ checks, defects }: Suite): RequirementCoverage[] {
  const rows = new Map(
    getAllRequirements().map((requirement): [Requirement, RequirementCoverage] => [
      requirement,
      { rule: requirement, checks: [], defects: [] },
    ]),
  );
  for (const check of checks)
    for (const requirement of check.requirements) rows.get(requirement)?.checks.push(check.id);
  for (const defect of defects)
    for (const requirement of new Set(defect.violatedRequirements.map(getRequirement)))
      rows.get(requirement)?.defects.push(defect.id);
  return [...rows.values()];
}
