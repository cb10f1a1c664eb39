import { getValueKind } from "../../assert/cause.ts";
import { formatValue } from "../../assert/format.ts";
import { Blocked, MissingInput, NotApplicable, type SkipSignal } from "../../assert/skip-signals.ts";
import type { Check, Clause } from "../../definition/check.ts";
import type { Target } from "../../driver/target.ts";
import { MISSING_SECOND_KEY_MESSAGE } from "../../driver/target-client.ts";
import { CAPABILITIES, type Capability, includesClass } from "../../protocol/capabilities.ts";
import { getRequirement, type Requirement } from "../../protocol/requirements.ts";

/** Why the requirement cannot be evaluated on `target`; undefined if it can. */
export function findRequirementSkip(requirement: Requirement, target: Target): SkipSignal | undefined {
  if (!includesClass(target.class, requirement.class)) return new NotApplicable(`Requires class ${requirement.class}`);
  if (target.version < requirement.since) return new NotApplicable(`Requires protocol version ${requirement.since}`);
  if (requirement.until && target.version > requirement.until)
    return new NotApplicable(`Applies only up to protocol version ${requirement.until}`);
  const missingCapability = requirement.capabilities.find((capability) => !target.capabilities.has(capability));
  return missingCapability && buildMissingCapabilitySkip(missingCapability, target);
}

/** A missing capability that the class under test requires is a violation, not "not applicable". */
function buildMissingCapabilitySkip(capability: Capability, target: Target): SkipSignal {
  const { requiredAt } = CAPABILITIES[capability];
  if (!requiredAt || !includesClass(target.class, requiredAt)) {
    return new NotApplicable(`The server does not report the capability ${capability}`);
  }
  const { location, value } = target.discovery.getField(["capabilities", capability]);
  const expected = `true, as class ${requiredAt} requires`;
  return new Blocked(getRequirement(`lifecycle.class-consistent-${requiredAt}`), {
    location,
    expected,
    got: formatValue(value),
    kind: getValueKind(value),
  });
}

/** The clauses that apply to `target`, each with only its applicable requirements. */
export function getApplicableClauses(check: Check, target: Target): Clause[] {
  return check.clauses
    .map(
      (clause): Clause => ({
        ...clause,
        requirements: clause.requirements.filter((requirement) => !findRequirementSkip(requirement, target)),
      }),
    )
    .filter((clause) => clause.requirements.length > 0);
}

/** Why a check is not to run on this target; undefined if it is. */
export function findCheckSkip(check: Check, target: Target): SkipSignal | undefined {
  const requirements = getApplicableClauses(check, target).flatMap((clause) => clause.requirements);
  if (requirements.length === 0) return findRequirementSkip(check.requirements[0], target);
  const lacksKey = !target.keys.second && requirements.every((requirement) => requirement.needs.includes("second-key"));
  return lacksKey ? new MissingInput("--second-api-key", MISSING_SECOND_KEY_MESSAGE) : undefined;
}
