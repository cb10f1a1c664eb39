import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { buildProveReport, planProofs } from "../../src/prove/prove.ts";
import { SUITE } from "../../src/prove/suite.ts";

test("every check fails on a defect that violates its requirement, and on no clean server or variant", async () => {
  const run = promisify(execFile)("node", ["bin/uhp-conformance.js", "prove"]);
  const { stdout } = await run.catch((failure) => failure);
  expect(stdout).toMatch(/^[\d,]+ checks against .*\n.*\nPROVEN/);
}, 1_200_000);

test("a proof of one thorough check also runs the default defects of its requirements", async () => {
  const { trials, toProve } = planProofs(SUITE, { only: ["EN-750"] });
  const proofs = [];
  for (const runTrial of trials) proofs.push(await runTrial());
  expect(buildProveReport(proofs, toProve)).toMatchObject({ ok: true, unproven_rules: [] });
});
