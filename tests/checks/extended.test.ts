import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { extractZipEntries } from "../../checks/support/unzip.ts";
import { LIMITS } from "../../src/common/limits.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import {
  CITATIONS_PATH,
  changeFieldType,
  deleteField,
  interceptRequest,
  mutateResponseObject,
  mutateSuccessResponse,
  replaceWithError,
  stubResponse,
  updateField,
} from "../../stubs/patches/index.ts";
import { HARNESS_ROUTES, SESSION_ROUTES, SHARE_ROUTES } from "../../stubs/patches/routes.ts";
import { storeSkillsAsBlobs } from "../../stubs/patches/skills.ts";
import { addUnrelatedSessions } from "../../stubs/variants/sessions/listing.ts";
import { getIdsByOutcome } from "../outcomes.ts";

const runMatchingChecks = (ids, ...patches) =>
  runAgainstReferenceServer(
    CHECKS.filter(({ id }) => ids.test(id)),
    patches,
  );
const LISTING = /^X-(0[12]|10[1-5])$/;

test("a server with the legacy share format is evaluated on every feature that it implements", async () => {
  const report = await runMatchingChecks(
    /^R-|^F-(08|20\d)$/,
    mutateSuccessResponse(
      [SHARE_ROUTES.publish, SHARE_ROUTES.read],
      updateField("", ({ id, enabled }) => ({ token: id, enabled })),
    ),
    stubResponse(
      SHARE_ROUTES.publish,
      ({ body }) => body?.enabled === undefined,
      replaceWithError(422, "invalid_input"),
    ),
    stubResponse([SHARE_ROUTES.revoke, SESSION_ROUTES.delete], () => true, replaceWithError(405, "method_not_allowed")),
    interceptRequest("*", ({ request, next }) =>
      next(
        /\/share\/\w+\/turns$/.test(request.url) ? new Request(request.url.replace(/\/turns$/, ""), request) : request,
      ),
    ),
  );
  expect(getIdsByOutcome(report, "fail")).toEqual(["F-08", "R-01", "R-06", "R-08"]);
  expect(getIdsByOutcome(report, "skip")).toEqual([]);
});

test("a growing listing of 100,000 sessions is evaluated from a few pages", async () => {
  let pages = 0;
  const countPagesPatch = interceptRequest("GET /v1/sessions", ({ request, next }) => {
    pages++;
    return next(request);
  });
  const report = await runMatchingChecks(/^X-10[234]$/, addUnrelatedSessions(100_000, 2), countPagesPatch);
  expect(getIdsByOutcome(report, "pass")).toEqual(["X-102", "X-103", "X-104"]);
  expect(pages).toBeLessThan(3 * LIMITS.pages);
});

test("a failure names none of the other sessions in a listing", async () => {
  const report = await runMatchingChecks(
    LISTING,
    addUnrelatedSessions(200, 0),
    mutateSuccessResponse(
      "GET /v1/sessions",
      updateField("sessions.*", (session) =>
        session.title ? session : { ...session, id: "private", title: ["private"] },
      ),
      changeFieldType("sessions.*.created_at"),
    ),
  );
  expect(getIdsByOutcome(report, "fail")).toContain("X-101");
  expect(JSON.stringify(report)).not.toContain("private");
});

test("an archive is unzipped only up to the download limit", () => {
  const small = Uint8Array.of(1, 2, 3);
  const zip = zipSync({ huge: new Uint8Array(LIMITS.downloadBytes + 1), small }, { level: 1 });
  expect(extractZipEntries(zip)).toEqual([small]);
  expect(extractZipEntries(small)).toBeUndefined();
});

test("a turn that is stored late is not misclassified as a write through a link", async () => {
  let isStored = false;
  const detectWritePatch = interceptRequest("*", ({ request, call, next }) => {
    isStored ||= call.method === "PATCH";
    return next(request);
  });
  const delayedTurnsPatch = mutateSuccessResponse(
    SESSION_ROUTES.turns,
    updateField("turns", (turns) => (isStored ? turns : [])),
  );
  expect(getIdsByOutcome(await runMatchingChecks(/^R-102$/, detectWritePatch, delayedTurnsPatch), "pass")).toEqual([
    "R-102",
  ]);
});

test("a citation without a name is followed by its ids", async () => {
  const report = await runMatchingChecks(/^X-122$/, mutateResponseObject(deleteField(`${CITATIONS_PATH}.*.filename`)));
  expect(getIdsByOutcome(report, "pass")).toEqual(["X-122"]);
});

test("a changed share URL is described in the detail, because share URLs are masked", async () => {
  const changedUrlPatch = mutateSuccessResponse(
    SHARE_ROUTES.read,
    updateField("url", (url) => `${url}/other`),
  );
  const [{ outcome, detail }] = (await runMatchingChecks(/^R-02$/, changedUrlPatch)).checks;
  expect(outcome).toBe("fail");
  expect(detail).toContain(
    "expected the link returned by POST /v1/sessions/{id}/share, got a link with a different path",
  );
});

test("another principal's skill files are also detected in a bare array", async () => {
  const bareArrayPatch = mutateSuccessResponse(
    HARNESS_ROUTES.skillFiles,
    updateField("", ({ files }) => files),
  );
  const report = await runMatchingChecks(
    /^A-522$/,
    storeSkillsAsBlobs(() => ""),
    bareArrayPatch,
  );
  expect(getIdsByOutcome(report, "fail")).toEqual(["A-522"]);
});
