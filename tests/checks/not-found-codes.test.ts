import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { mutateErrorResponse, mutateSuccessResponse, replaceWithError } from "../../stubs/patches/index.ts";
import { FILE_ROUTES } from "../../stubs/patches/routes.ts";

const genericNotFound = replaceWithError(404, "not_found");

async function listFailedRequirements(patch) {
  const { checks } = await runAgainstReferenceServer(CHECKS, [patch], { only: "E-401,A-151" });
  return checks.find(({ id }) => id === "E-401").findings.flatMap(({ requirements }) => requirements);
}

test("E-401 does not expect session_not_found for a session that the same key can read", async () => {
  expect(await listFailedRequirements(mutateSuccessResponse(FILE_ROUTES.list, genericNotFound))).toEqual([]);
});

test("E-401 expects session_not_found for the files of a session that the key cannot read", async () => {
  const requirementIds = await listFailedRequirements(mutateErrorResponse("session_not_found", genericNotFound));
  expect(requirementIds).toContain("files.list-not-found");
});
