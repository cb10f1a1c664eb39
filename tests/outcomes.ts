/** The outcome of each check by its id. */
export function getOutcomes({ checks }) {
  return Object.fromEntries(checks.map(({ id, outcome }) => [id, outcome]));
}

/** The outcomes in the report's order, with a skip replaced by its kind. */
export function listOutcomes({ checks }) {
  return checks.map(({ outcome, skip_kind }) => skip_kind ?? outcome);
}

export function getIdsByOutcome({ checks }, expectedOutcome) {
  return checks
    .filter(({ outcome }) => outcome === expectedOutcome)
    .map(({ id }) => id)
    .sort();
}
