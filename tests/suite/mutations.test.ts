import * as fc from "fast-check";
import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { defineCheck, defineGetProbe } from "../../checks/support/index.ts";
import { UserError } from "../../src/common/user-error.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { mutateResponseObject, mutateSuccessResponse, setField, updateField } from "../../stubs/patches/index.ts";
import { HARNESS_ROUTES } from "../../stubs/patches/routes.ts";
import { buildMutatorArbitrary } from "./mutator.ts";

const MUTATION_COUNT = Number(process.env.UHP_MUTATIONS ?? 1_000);
const SEED = Number(process.env.UHP_MUTATION_SEED ?? 1);
const RUN_TIMEOUT_MS = 300_000;

const CHAPTERS = [...new Set(CHECKS.map((check) => check.requirements[0].chapter))];
/** Rare mutations let a run reach the probes that follow long chains of others. */
const MUTATION_INTERVALS = [1, 1, 1, 2, 5, 30];

async function collectCheckErrors(checks, patch, only) {
  try {
    const report = await runAgainstReferenceServer(checks, [patch], { only });
    return report.checks.filter(({ outcome }) => outcome === "error").map(({ id, traceback }) => `${id} ${traceback}`);
  } catch (error) {
    if (error instanceof UserError) return [];
    throw error;
  }
}

test("the mutations make a check without type guards throw", async () => {
  const unguardedCheck = defineCheck({
    id: "H-999",
    title: "Every base is text",
    uses: { list: defineGetProbe("/v1/harnesses") },
    verifies: {
      "tasks.create": ({ list }) =>
        list
          .getField("harnesses")
          .getItems()
          .map((harness) => harness.value.base.trim()),
    },
  });
  const checkErrors = [];
  for (const patch of await fc.sample(fc.noBias(buildMutatorArbitrary(1, false, () => {})), { seed: 1, numRuns: 30 })) {
    checkErrors.push(...(await collectCheckErrors([unguardedCheck], patch)));
  }
  expect(checkErrors.join()).toContain("H-999 TypeError");
});

/** Converting it to a string throws, so the default comparison of `sort` does too. */
const UNCONVERTIBLE_VALUE = { toString: 0 };

test.each([
  [
    "cited file ids that are objects",
    "T-450",
    mutateResponseObject(
      setField(
        "output.*.content.*.annotations",
        [1, 2].map(() => ({ type: "container_file_citation", file_id: UNCONVERTIBLE_VALUE })),
      ),
    ),
  ],
  [
    "privileges that are objects",
    "ME-160",
    mutateSuccessResponse(HARNESS_ROUTES.readMemories, setField("data.*.privileges.*", UNCONVERTIBLE_VALUE)),
  ],
  [
    "a harness id with a lone surrogate",
    "T-452",
    mutateResponseObject(updateField("metadata.harness_id", (id) => `${id}\ud800`)),
  ],
])("%s: %s does not throw", async (_, checkId, patch) => {
  expect(await collectCheckErrors(CHECKS, patch, [checkId])).toEqual([]);
});

test(`no check throws and no run hangs in ${MUTATION_COUNT} mutations of HTTP responses (seed ${SEED})`, async () => {
  let appliedCount = 0;
  const patches = fc
    .tuple(fc.constantFrom(...MUTATION_INTERVALS), fc.boolean())
    .chain(([gap, isPersistent]) => buildMutatorArbitrary(gap, isPersistent, () => appliedCount++));
  for (let round = 0; appliedCount < MUTATION_COUNT; round++) {
    // The whole suite, and then each chapter alone.
    const only = [undefined, ...CHAPTERS][round % (CHAPTERS.length + 1)];
    const property = fc.asyncProperty(patches, async (patch) => {
      expect(await collectCheckErrors(CHECKS, patch, only)).toEqual([]);
    });
    const seed = SEED * 100_000 + round;
    await fc.assert(property, {
      seed,
      numRuns: 1,
      endOnFailure: true,
      plugins: [fc.unbiased(), fc.timeout(RUN_TIMEOUT_MS)],
    });
  }
}, 0);
