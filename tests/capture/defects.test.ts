import { expect, test } from "vitest";
import { CHECKS, TRAFFIC_AUDITS } from "../../checks/index.ts";
import {
  AUDITED_DEFECTS,
  AUDITED_REQUIREMENT_IDS,
  auditHar,
  captureRun,
  listFailures,
  runDefectTrial,
  runVariantTrial,
} from "../../scripts/prove-capture/trial.ts";
import { selectSample } from "../../src/prove/sample.ts";
import { SUITE } from "../../src/prove/suite.ts";

const SEED = "19";

test("traffic alone decides at least 200 requirements", () => {
  expect(AUDITED_REQUIREMENT_IDS.size).toBeGreaterThanOrEqual(200);
});

test("a whole run fails no audit on the reference server: through the proxy, from its HAR, or from any part of that", async () => {
  const { har, reportsBySource } = await captureRun(CHECKS.filter(({ isThorough }) => !isThorough));
  for (const report of Object.values(reportsBySource)) {
    expect(listFailures(report)).toEqual([]);
    expect(report.verdict).toBe("partial");
    expect(report.summary.pass).toBeGreaterThan(TRAFFIC_AUDITS.length * 0.9);
  }
  for (const modulus of [2, 3, 7]) {
    const entries = har.log.entries.filter((_, index) => index % modulus === 1);
    expect(listFailures(await auditHar({ log: { entries } }))).toEqual([]);
  }
});

test.each([
  // Its evidence is masked in a HAR.
  "question-kind-unknown",
  "summary-delta-is-cut",
  "listing-ignores-cursor",
  "cursor-repeats-a-session",
  // A capture lacks the probe's knowledge that the route does not exist, or that the task is no replay.
  "unknown-route-answers-200",
  "stream-false-streams",
  // The proxy must retain the delete during a long poll.
  "deleted-harness-remains",
  "stopped-task-restores-session",
])("an audit catches %s live, from the HAR and through the proxy", async (id) => {
  const defect = AUDITED_DEFECTS.find((candidate) => candidate.id === id);
  expect(await runDefectTrial(defect)).toEqual({ id, isCaughtLive: true, errors: [] });
});

test.each(selectSample(AUDITED_DEFECTS, SEED, 20))("each capture shows $id if an audit does live", async (defect) => {
  expect((await runDefectTrial(defect)).errors).toEqual([]);
});

test.each(selectSample(SUITE.variants, SEED, 8))("no capture of the variant $id fails an audit", async (variant) => {
  expect((await runVariantTrial(variant, 20)).errors).toEqual([]);
});
