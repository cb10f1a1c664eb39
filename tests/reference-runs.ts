import { CHECKS } from "../checks/index.ts";
import { runAgainstReferenceServer } from "../src/prove/reference-run.ts";
import { DEFECTS } from "../stubs/defects/index.ts";
import { VARIANTS } from "../stubs/variants/index.ts";
import { listOutcomes } from "./outcomes.ts";

export function getPatches(defectOrVariantId) {
  return [...DEFECTS, ...VARIANTS].find(({ id }) => id === defectOrVariantId).patches;
}

/** Runs one check on the reference server. A skip is returned as its kind. */
export async function runAndGetOutcome(checkId, ...patches) {
  return listOutcomes(await runAgainstReferenceServer(CHECKS, patches, { only: [checkId] }))[0];
}
