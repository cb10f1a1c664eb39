import { expect, test } from "vitest";
import { createHarness } from "../../checks/support/harnesses/test-harness.ts";
import { expect as expectObserved } from "../../checks/support/index.ts";
import { buildExplorationBudget } from "../../src/explore/budget.ts";
import { buildModelCheck } from "../../src/explore/check.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { patchServices } from "../../stubs/patches/index.ts";

/** Explores a model of commands "a" to "c" that disagrees with the server when `isFailing(history, attemptCount)`. */
async function exploreLetters(isFailing, { budget = {}, ...options } = {}) {
  const histories = [];
  const harnessCounts = [];
  let harnesses = new Map();
  let traffic = null;
  const buildCommand = (name) => ({
    name,
    isEnabled: () => true,
    execute(server, state) {
      state.history += name;
      return server.get(state.path);
    },
    verify({ history }) {
      const expectedStatus = isFailing(history + name, histories.length) ? 404 : 200;
      return { "harnesses.get": (read) => expectObserved(read).toHaveStatus(expectedStatus) };
    },
  });
  const model = {
    id: "F-999",
    title: "Letters",
    requirementIds: ["harnesses.get"],
    reads: {},
    notApplicableIf: () => false,
    async createState(server) {
      harnessCounts.push(harnesses.size);
      histories.push({ history: "", path: (await createHarness(server, "letters")).path });
      return histories.at(-1);
    },
    commands: ["a", "b", "c"].map((name) => [buildCommand(name)]),
    listReads: () => [],
  };
  const report = await runAgainstReferenceServer(
    [buildModelCheck(model, { ...buildExplorationBudget(), ...budget })],
    [patchServices((services) => (harnesses = services.harnesses.byId))],
    { thorough: true, ...options },
    { onTraffic: (runTraffic) => (traffic = runTraffic) },
  );
  const sequences = histories.map(({ history }) => history);
  return { report, check: report.checks[0], sequences, harnessCounts, traffic };
}

const neverFails = () => false;

test("a failure is shrunk, and reported with its seed, its commands and the evidence of the replay", async () => {
  const { report, check, sequences } = await exploreLetters((history) => /c.*a.*b/.test(history), { seed: 7 });
  expect(check.findings).toMatchObject([
    {
      occurs_in: "--seed 7, after: 1. c, 2. a, 3. b",
      cause: "harnesses.get: GET /v1/harnesses/{harness_id}: status 200",
    },
  ]);
  expect(sequences.at(-1)).toBe("cab");
  expect(JSON.stringify(report.exchanges)).toContain(check.findings[0].where.replace("GET ", ""));
  expect(report.left_behind).toEqual([]);
});

test("a seed repeats its sequences, and another seed gives others", async () => {
  const [first, repeat, other] = await Promise.all([3, 3, 4].map((seed) => exploreLetters(neverFails, { seed })));
  expect(repeat.sequences).toEqual(first.sequences);
  expect(other.sequences).not.toEqual(first.sequences);
});

test("a passing attempt leaves no object and no exchange", async () => {
  const { check, harnessCounts, traffic } = await exploreLetters(neverFails);
  expect(check.outcome).toBe("pass");
  expect(harnessCounts).toEqual(Array(buildExplorationBudget().attemptCount).fill(harnessCounts[0]));
  expect(traffic.exchanges.filter(({ probeId }) => probeId)).toEqual([]);
});

test("a failure that does not recur in the replay is inconclusive", async () => {
  const { check } = await exploreLetters((history, attemptCount) => attemptCount === 1 && history.length === 3);
  expect(check).toMatchObject({ outcome: "skip", skip_kind: "inconclusive", findings: [] });
  expect(check.detail).toContain("harnesses.get did not recur");
});

test("no attempt starts once the request budget is spent", async () => {
  const { sequences } = await exploreLetters(neverFails, { budget: { requestCount: 20 } });
  expect(sequences).toHaveLength(2);
});
