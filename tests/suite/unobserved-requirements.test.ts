import { expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { getPatches } from "../reference-runs.ts";

/** What a thorough run leaves unobserved on the clean server, by the reason that no request can cause it there. */
const REQUIREMENTS_BY_REASON = {
  "it applies only to a server without a capability that this one has": [
    "environments.absent-answers-404",
    "environments.package-check-absent",
    "harnesses.delete-keeps-history",
    "harnesses.idempotency-key-ignored",
    "harnesses.kept-history-deletable",
    "harnesses.no-removal-without-window",
    "memories.absent-answers-404",
    "tasks.no-input-request-without-capability",
    "tasks.resume-refused-without-capability",
  ],
  "it applies only to a memory provider that declares another behaviour": [
    "memories.consolidation-trigger-only",
    "memories.free-query-write",
    "memories.job-effects",
    "memories.job-read",
    "memories.job-status",
    "memories.observe-deferred",
  ],
  "the suite sends the request, and the server chooses another legal response": [
    "errors.legacy-detail-adds-nothing",
    "errors.timeout",
    "harnesses.retire-harness-busy",
    "lifecycle.busy-retry-after-ms",
    "plugins.blob-handle-keeps-package",
    "plugins.unsupported-transport-detail",
    "streaming.error-event",
    "streaming.error-then-terminal",
    "tasks.substitute-is-default",
    "tasks.substitution-flag",
    "tasks.substitution-reason",
    "tasks.substitution-requested-model",
  ],
  "the server sets the expiry of a question, and this one sets 24 hours": [
    "errors.type-invalid-request-410",
    "tasks.answer-expired",
  ],
  "it takes a failure or a restart of the server or of a service that it calls": [
    "environments.package-check-unreachable",
    "errors.type-server",
    "files.preview-failed",
    "lifecycle.interrupted-is-failed",
    "security.correlation-id",
    "tasks.interrupted-effects",
    "tasks.interrupted-workspace",
    "tasks.resume-never-automatic",
  ],
  "it takes a rate limit, which this server lacks and a run must not provoke": [
    "errors.rate-limited",
    "errors.rate-limited-retry-after",
    "errors.type-rate-limit",
  ],
  "it takes TLS": ["security.hsts"],
};

function collectVerifiedIds({ checks }) {
  return new Set(
    checks
      .filter(({ outcome }) => outcome === "pass")
      .flatMap((check) => check.requirements.filter((id) => !check.unverified_requirements.includes(id))),
  );
}

test("a thorough run leaves only the listed requirements unobserved", { timeout: 300_000 }, async () => {
  const options = { thorough: true, skip: "X-750,F-750,EN-750,ME-750" };
  const report = await runAgainstReferenceServer(CHECKS, [], options);
  const allIds = new Set(report.checks.flatMap(({ requirements }) => requirements));
  expect([...allIds.difference(collectVerifiedIds(report))].sort()).toEqual(
    Object.values(REQUIREMENTS_BY_REASON).flat().sort(),
  );
});

test.each([
  ["tasks.answer-expired", "questions-expire-after-two-minutes"],
  ["memories.free-query-write", "free-queries-may-write"],
  ["memories.job-read", "memory-provider-derives-late"],
])("%s is verified on the variant %s", { timeout: 60_000 }, async (id, variantId) => {
  const patches = getPatches(variantId);
  const report = await runAgainstReferenceServer(CHECKS, patches, { thorough: true, only: id });
  expect(report.summary.fail).toBe(0);
  expect(collectVerifiedIds(report)).toContain(id);
});
