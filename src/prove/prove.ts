import type { ServerPatchSet } from "../../stubs/patches/index.ts";
import type { Check } from "../definition/check.ts";
import { getAllRequirements, getRequirement, isObservableMust } from "../protocol/requirements.ts";
import { selectChecksByTerms } from "../runner/planning/select.ts";
import {
  CLEAN_SERVERS,
  proveCleanServer,
  proveDefect,
  proveIndependence,
  proveVariant,
  type SelfTestResult,
} from "./proof.ts";

export interface Suite {
  checks: readonly Check[];
  defects: readonly ServerPatchSet[];
  variants: readonly ServerPatchSet[];
}

interface ProveOptions {
  full?: boolean;
  /** Also runs the thorough checks on variants and older versions. */
  thorough?: boolean;
  /** Check selectors, or servers to run every check against: a defect id, a variant id, or `variants`. */
  only?: string[];
}

export interface ProveReport {
  ok: boolean;
  proofs: SelfTestResult[];
  /** Checks that no defect made fail or warn. */
  unproven_checks: string[];
  /** Rules of those checks that no defect was caught breaking, though the catalogue gives no reason. */
  unproven_rules: string[];
  /** Of the protocol's observable MUST rules. */
  coverage: { proven: number; observable: number };
}

/** The trials to run, and the checks that they are to prove. */
export function planProofs(
  suite: Suite,
  { full = false, thorough = false, only }: ProveOptions,
): { trials: (() => Promise<SelfTestResult>)[]; toProve: Check[] } {
  const getServerNames = ({ id, violatedRequirements }: ServerPatchSet): string[] =>
    violatedRequirements.length > 0 ? [id] : [id, "variants"];
  const isServerSelected = (server: ServerPatchSet): boolean =>
    getServerNames(server).some((name) => only?.includes(name));
  const serverNames = [...suite.defects, ...suite.variants].flatMap(getServerNames);
  const terms = only?.filter((term) => !serverNames.includes(term));
  const toProve = [...(terms ? selectChecksByTerms(suite.checks, terms, "--only") : suite.checks)];
  const isDefectRelevant = (defect: ServerPatchSet): boolean =>
    !only ||
    toProve.some((check) => defect.violatedRequirements.some((id) => check.requirements.includes(getRequirement(id))));
  const isCheckIncluded = (check: Check): boolean => thorough || !check.isThorough;
  const includedChecks = toProve.filter(isCheckIncluded);
  const selectCleanChecks = (server: ServerPatchSet): Check[] =>
    server === CLEAN_SERVERS.at(-1) ? toProve : includedChecks;
  const selectVariantChecks = (variant: ServerPatchSet): readonly Check[] =>
    isServerSelected(variant)
      ? suite.checks.filter(isCheckIncluded)
      : includedChecks.filter((check) => full || check.requirements[0].chapter === variant.chapter);

  const trials = [
    // The longest trial starts first, so that no process idles at the end.
    ...(full && includedChecks.length > 0 ? [() => proveIndependence(includedChecks)] : []),
    ...CLEAN_SERVERS.filter((server) => selectCleanChecks(server).length > 0).map((server) =>
      createTrial(server, () => proveCleanServer(server, selectCleanChecks(server), full)),
    ),
    ...suite.variants
      .filter((server) => selectVariantChecks(server).length > 0)
      .map((server) =>
        createTrial(server, () => proveVariant(server, selectVariantChecks(server), full || isServerSelected(server))),
      ),
    ...suite.defects
      .filter((defect) => isServerSelected(defect) || isDefectRelevant(defect))
      .map((defect) => createTrial(defect, () => proveDefect(defect, suite.checks, full || isServerSelected(defect)))),
  ];
  return { trials, toProve };
}

/** Records an exception from `run` as an error of `server`, so that the other trials continue. */
function createTrial(server: ServerPatchSet, run: () => Promise<SelfTestResult>): () => Promise<SelfTestResult> {
  const kind = server.violatedRequirements.length > 0 ? "defect" : "variant";
  return () => run().catch((error: Error) => ({ id: server.id, kind, caught: {}, complaints: [`${error.stack}`] }));
}

export function buildProveReport(proofs: SelfTestResult[], toProve: readonly Check[]): ProveReport {
  const detections = proofs.flatMap((proof) => Object.entries(proof.caught)).filter(([, checks]) => checks.length > 0);
  const provenRequirements = new Set(detections.map(([rule]) => rule));
  const provenChecks = new Set(detections.flatMap(([, checks]) => checks));
  const unprovenChecks = toProve.map(({ id }) => id).filter((id) => !provenChecks.has(id));
  const unprovenRequirements = [...new Set(toProve.flatMap((check) => check.requirements))]
    .filter(({ id, excluded }) => !provenRequirements.has(id) && !excluded)
    .map(({ id }) => id);
  const observableRequirements = getAllRequirements().filter(isObservableMust);
  return {
    ok:
      unprovenChecks.length + unprovenRequirements.length === 0 &&
      proofs.every((proof) => proof.complaints.length === 0),
    proofs,
    unproven_checks: unprovenChecks,
    unproven_rules: unprovenRequirements,
    coverage: {
      proven: observableRequirements.filter(({ id }) => provenRequirements.has(id)).length,
      observable: observableRequirements.length,
    },
  };
}
