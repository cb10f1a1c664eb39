import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { runSeededTrial } from "../../src/prove/reference-run.ts";
import { selectSample } from "../../src/prove/sample.ts";
import { SUITE } from "../../src/prove/suite.ts";
import { patchServices } from "../../stubs/patches/index.ts";

const SEED = "user-data";
const SAMPLE_SIZE = Number(process.env.UHP_USER_DATA_SAMPLES ?? 1);

/** `prove --full` runs them all. */
const pickSample = (servers) => selectSample(servers, SEED, SAMPLE_SIZE);

test.each([{ id: "clean", patches: [] }, ...pickSample(SUITE.defects), ...pickSample(SUITE.variants)])(
  "a run on $id neither changes nor reveals a user's objects",
  async ({ patches }) => expect((await runSeededTrial(CHECKS, patches)).violations).toEqual([]),
);

test("a changed object and a deleted one are violations", async () => {
  const destructive = patchServices(({ environments, harnesses }) => {
    environments.byId.clear();
    for (const harness of harnesses.byId.values()) harness.createdAt++;
  });
  const { violations } = await runSeededTrial(CHECKS, [destructive], { only: ["D-01"] });
  expect(violations).toContainEqual(expect.stringMatching(/^the run deleted the user's environment /));
  expect(violations).toContainEqual(expect.stringMatching(/^the run changed the user's harness /));
});

test("a canary in an output is a violation", async () => {
  const leaking = { ...CHECKS.find(({ id }) => id === "D-01"), title: "canary7xTitle" };
  const { violations } = await runSeededTrial([leaking], []);
  expect(violations).toContain("the JSON output holds the user's canary7xTitle");
  expect(violations).toContain("the progress output holds the user's canary7xTitle");
});
