import { UserError } from "../../common/user-error.ts";
import type { Check } from "../../definition/check.ts";
import { CONFORMANCE_CLASSES, type ConformanceClass, includesClass } from "../../protocol/capabilities.ts";
import { findRequirement } from "../../protocol/requirements.ts";
import type { Profile } from "../../report/model.ts";
import { OFFICIAL_CLASS_BY_ID, OFFICIAL_IDS } from "./official.ts";

const CHECK_ID_PREFIXES = ["D", "V", "A", "E", "H", "T", "S", "C", "X", "F", "R", "P", "EN", "ME", "B"];

/** An official check keeps its official class. Any other has the lowest class of its requirements. */
export function getCheckClass(check: Check): ConformanceClass {
  const lowestClass = CONFORMANCE_CLASSES.find((candidate) =>
    check.requirements.some((requirement) => requirement.class === candidate),
  );
  return OFFICIAL_CLASS_BY_ID.get(check.id) ?? lowestClass ?? "full";
}

function getCheckSeries(check: Check): string {
  return check.id.replace(/-\d+$/, "");
}

/** The checks of a profile, in the order of its report. */
export function selectProfileChecks(checks: readonly Check[], profile: Profile): Check[] {
  if (profile === "official") return OFFICIAL_IDS.flatMap((id) => checks.filter((check) => check.id === id));
  const getSortRank = (check: Check): number =>
    CHECK_ID_PREFIXES.indexOf(getCheckSeries(check)) * 10_000 + Number(check.id.split("-")[1]);
  return checks.toSorted((a, b) => getSortRank(a) - getSortRank(b));
}

/** The checks that a run may select. Throws if a term of `only` matches only checks that `isThorough` excludes. */
export function selectAvailableChecks(
  checks: readonly Check[],
  isThorough: boolean,
  only: readonly string[] = [],
): readonly Check[] {
  if (isThorough) return checks;
  const thoroughTerm = only.find((term) =>
    [...selectChecksByTerms(checks, [term], "--only")].every((check) => check.isThorough),
  );
  if (thoroughTerm) throw new UserError(`--only: "${thoroughTerm}" matches only thorough checks. Add --thorough.`);
  return checks.filter((check) => !check.isThorough);
}

export function selectClassChecks(checks: readonly Check[], conformanceClass: ConformanceClass): Check[] {
  return checks.filter((check) => includesClass(conformanceClass, getCheckClass(check)));
}

/** The checks that match `terms`: ids, series, chapters or requirement ids, case-insensitive. */
export function selectChecksByTerms(checks: readonly Check[], terms: readonly string[], flag: string): Set<Check> {
  const matches = terms.flatMap((term) => {
    const requirement = findRequirement(term);
    const listSelectors = (check: Check): string[] => [check.id, getCheckSeries(check), check.requirements[0].chapter];
    const matchingChecks = checks.filter((check) =>
      requirement
        ? check.requirements.includes(requirement)
        : listSelectors(check).some((name) => name.toLowerCase() === term.toLowerCase()),
    );
    if (matchingChecks.length > 0) return matchingChecks;
    const hint = requirement
      ? `No check verifies it: ${requirement.excluded ?? "not yet covered"}`
      : "Run `uhp-conformance list` for the valid ids";
    throw new UserError(`${flag}: "${term}" matches no check. ${hint}.`);
  });
  return new Set(matches);
}
