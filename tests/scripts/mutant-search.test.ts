import { expect, test } from "vitest";
import { KillSearch } from "../../scripts/mutate/search.ts";
import { CheckSelector } from "../../scripts/mutate/selection.ts";

const mutants = Array.from({ length: 8 }, (_, id) => ({ id, file: "server.ts", line: 10 * id, key: `${id}` }));
const checks = ["even", "odd"].map((id) => ({ id, directProbeIds: [id], probeIds: [id] }));
const selector = new CheckSelector(
  {
    checks,
    requestCountByProbe: { even: 1, odd: 1 },
    setupMutantIds: [],
    probeIdsByMutant: Object.fromEntries(mutants.map(({ id }) => [id, [id % 2 === 0 ? "even" : "odd"]])),
  },
  mutants,
);

/** `isFailing(checkId, mutantIds)` stands for the suite. */
async function findKilledIds(isFailing) {
  const killedIds = [];
  const runMutants = async ({ mutantIds, checkIds }) =>
    checkIds.filter((id) => isFailing(id, mutantIds)).map((source) => ({ kind: "fail", source }));
  await new KillSearch({ runMutants }, selector, ({ id }) => killedIds.push(id)).runGroup(mutants, checks, []);
  return killedIds.sort();
}

test("a group's failures are attributed to the mutants that cause them alone", async () => {
  expect(await findKilledIds((checkId, ids) => ids.includes(checkId === "even" ? 2 : 7))).toEqual([2, 7]);
});

test("a failure that takes two mutants together kills neither", async () => {
  expect(await findKilledIds((checkId, ids) => checkId === "even" && ids.includes(0) && ids.includes(6))).toEqual([]);
});

test("a failure that the unmutated server also gets kills no mutant", async () => {
  expect(await findKilledIds(() => true)).toEqual([]);
});

test("only the checks whose probes execute a mutant are selected for it", () => {
  expect(selector.rankChecks(checks, mutants[3]).map(({ id }) => id)).toEqual(["odd"]);
});
