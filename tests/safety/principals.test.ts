import { expect, test } from "vitest";
import security from "../../checks/security/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { overrideMethod, overrideOptions } from "../../stubs/patches/index.ts";
import { ApiError } from "../../stubs/server/errors.ts";
import { DEFAULT_API_KEY } from "../../stubs/server/options.ts";
import { getIdsByOutcome } from "../outcomes.ts";

const secondKeyChecks = security.filter(({ requirements }) =>
  requirements.every(({ needs }) => needs.includes("second-key")),
);

function expectAllInconclusive({ checks }, advice) {
  for (const check of checks)
    expect(check).toMatchObject({ skip_kind: "inconclusive", detail: expect.stringMatching(advice) });
}

test("without a second key, the checks name --second-api-key and start no task", async () => {
  const report = await runAgainstReferenceServer(secondKeyChecks, [], { secondApiKey: undefined });
  expectAllInconclusive(report, /--second-api-key/);
  expect(report.agent_tasks).toBe(0);
});

test("the checks are inconclusive if both keys are equal", async () => {
  expectAllInconclusive(
    await runAgainstReferenceServer(secondKeyChecks, [], { secondApiKey: DEFAULT_API_KEY }),
    /--second-api-key/,
  );
});

test("the checks are inconclusive if both keys have one principal", async () => {
  const onePrincipal = overrideMethod("auth", "findPrincipal", (principalOf, token) => principalOf(token) && "first");
  expectAllInconclusive(await runAgainstReferenceServer(secondKeyChecks, [onePrincipal]), /every object is exposed/);
});

test("scoped listings are sufficient to distinguish the principals", async () => {
  const unscopedById = overrideMethod("scope", "requireVisible", (require, caller, object, ...rest) =>
    require({ ...caller, principal: object?.owner ?? caller.principal }, object, ...rest),
  );
  const failed = getIdsByOutcome(await runAgainstReferenceServer(secondKeyChecks, [unscopedById]), "fail");
  expect(failed).toEqual(["A-150", "A-151", "A-152", "A-153", "A-154", "A-155", "A-156", "A-157", "A-523"]);
});

test("a 403 for every foreign object distinguishes the principals at class Core", async () => {
  const forbiddenStatusPatch = overrideMethod("scope", "requireVisible", (require, caller, object, ...rest) => {
    if (object?.owner && object.owner !== caller.principal) throw new ApiError(403, "insufficient_scope", "No.");
    return require(caller, object, ...rest);
  });
  const report = await runAgainstReferenceServer(secondKeyChecks, [
    forbiddenStatusPatch,
    overrideOptions({ class: "core" }),
  ]);
  expect(getIdsByOutcome(report, "fail")).toEqual(["A-150", "A-152", "A-153", "A-159"]);
  // The ownership guard sends no session DELETE to a server that cannot list the session's turns.
  expect(report.checks.find(({ id }) => id === "A-151")).toMatchObject({
    skip_kind: "not_applicable",
    detail: expect.stringContaining("class Core"),
  });
});
