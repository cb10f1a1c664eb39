import { describe, expect, test } from "vitest";
import { CHECKS } from "../../checks/index.ts";
import {
  defineCheck,
  defineGetProbe,
  expect as expectValue,
  MissingInput,
  throwInconclusive,
} from "../../checks/support/index.ts";
import { runAgainstReferenceServer } from "../../src/prove/reference-run.ts";
import { exitStatusOf } from "../../src/report/verdict.ts";
import {
  applyIf,
  mutateResponseObject,
  overrideOptions,
  replaceWithError,
  setField,
  stubResponse,
} from "../../stubs/patches/index.ts";
import { ENVIRONMENT_ROUTES, HARNESS_ROUTES, MEMORY_ROUTES, RECORD_ROUTES } from "../../stubs/patches/routes.ts";
import { getPatches } from "../reference-runs.ts";

const selectChapter = (chapter) => CHECKS.filter(({ requirements }) => requirements[0].chapter === chapter);
const selectIds = (...ids) => CHECKS.filter(({ id }) => ids.includes(id));
const rejectAll = (route, status, code) => stubResponse(route, () => true, replaceWithError(status, code));

describe("passed", () => {
  test("is the verdict of a correct remote server without any optional input, and names each", async () => {
    const options = { url: "https://uhp.invalid", secondApiKey: undefined, installPackages: false };
    const report = await runAgainstReferenceServer(CHECKS, [], options);
    expect(
      report.checks.filter((checkResult) => checkResult.skip_kind === "inconclusive" && !checkResult.missing_inputs),
    ).toEqual([]);
    expect(report.verdict).toBe("passed");
    for (const flag of ["--second-api-key", "--plugin-mcp-url", "--install-packages"]) {
      expect(report.verdict_line).toContain(flag);
    }
    expect(exitStatusOf(report)).toBe(0);
  });

  test("is the verdict of a Core server, with no wait for a file listing that it lacks", async () => {
    const report = await runAgainstReferenceServer(CHECKS, getPatches("class-core"), { taskTimeout: 3_000 });
    expect(report.verdict).toBe("passed");
    // Simulated time.
    expect(report.duration_ms).toBeLessThan(3_000_000);
  });

  test("under --strict does not require --install-packages", async () => {
    const report = await runAgainstReferenceServer(selectChapter("environments"), [], { installPackages: false });
    expect(report.verdict_line).toContain("--install-packages");
    expect(exitStatusOf(report, { strict: true })).toBe(0);
  });

  test.each([
    ["agent-ignores-prompts", "sessions"],
    ["two-keys-of-one-principal", "security"],
  ])("is not the verdict of %s", async (variantId, chapter) => {
    const report = await runAgainstReferenceServer(selectChapter(chapter), getPatches(variantId), {
      class: "core",
    });
    expect([report.verdict, exitStatusOf(report)]).toEqual(["unverified", 0]);
  });

  const throwMissingInput = () => {
    throw new MissingInput("--second-api-key", "no key");
  };
  const skipClause = () => throwInconclusive("not observed");
  test.each([
    ["a missing input", { "tasks.create": throwMissingInput }, "passed"],
    ["an inconclusive SHOULD", { "security.hsts": skipClause }, "passed"],
    ["an inconclusive MUST", { "tasks.create": skipClause }, "unverified"],
    ["a MUST without an assertion", { "tasks.create": () => {} }, "unverified"],
    [
      "a missing input and another cause",
      { "tasks.create": throwMissingInput, "tasks.get-stored": skipClause },
      "unverified",
    ],
  ])("with %s", async (_, verifies, verdict) => {
    const skipped = defineCheck({ id: "T-999", title: "Skipped", uses: {}, verifies });
    expect((await runAgainstReferenceServer([...selectIds("D-01"), skipped], [])).verdict).toBe(verdict);
  });
});

describe("a claimed capability that cannot be used", () => {
  test.each([
    ["memory creates are down", "memories", [rejectAll(MEMORY_ROUTES.create, 503, "memory_unavailable")]],
    ["the provider list is down", "memories", [rejectAll(MEMORY_ROUTES.providers, 502, "memory_unavailable")]],
    ["record writes are down", "memories", [rejectAll(RECORD_ROUTES.remember, 503, "memory_unavailable")]],
    ["no provider is connected", "memories", getPatches("no-memory-provider")],
    [
      "environment creates are down",
      "environments",
      [rejectAll(ENVIRONMENT_ROUTES.create, 503, "environment_unavailable")],
    ],
    ["builds are down", "environments", getPatches("build-backend-down")],
    ["the default model is rejected", "plugins", [rejectAll(HARNESS_ROUTES.create, 422, "model_not_available")]],
  ])("gives status 2 and one diagnosis when %s", async (_, chapter, patches) => {
    const report = await runAgainstReferenceServer(selectChapter(chapter), patches);
    expect(report.checks.filter(({ findings }) => findings.length > 0).map(({ id, detail }) => id + detail)).toEqual(
      [],
    );
    expect(report.problems.map(({ kind }) => kind)).toEqual(["capability_unusable"]);
    expect([report.verdict, exitStatusOf(report)]).toEqual(["partial", 2]);
    expect(report.checks.filter(({ skip_kind }) => skip_kind === "not_applicable").length).toBeLessThan(3);
  });

  test("is not diagnosed from an outage of a few requests", async () => {
    const report = await runAgainstReferenceServer(
      selectChapter("environments"),
      getPatches("large-file-backend-down"),
    );
    expect([report.verdict, report.problems]).toEqual(["unverified", []]);
  });

  test("fails if plugins without an MCP server are rejected for their transport", async () => {
    const patch = stubResponse(
      HARNESS_ROUTES.create,
      ({ body }) => body?.plugins,
      replaceWithError(422, "unsupported_transport"),
    );
    expect((await runAgainstReferenceServer(selectChapter("plugins"), [patch])).verdict).toBe("failed");
  });
});

test("a run in which most tasks fail gives status 2", async () => {
  const error = { type: "harness_error", code: "provider_error", message: "No credit.", param: null, detail: null };
  let firstId: string | undefined;
  const isLaterTask = ({ body }) => {
    if (body.status !== "completed") return false;
    firstId ??= body.id;
    return body.id !== firstId;
  };
  const patch = mutateResponseObject(applyIf(isLaterTask, setField("error", error), setField("status", "failed")));
  const report = await runAgainstReferenceServer(selectChapter("tasks"), [patch], { class: "core", concurrency: 1 });
  expect(report.problems).toEqual([{ kind: "most_tasks_failed", message: expect.stringContaining("No credit.") }]);
  expect(exitStatusOf(report)).toBe(2);
});

describe("the report", () => {
  test("lists the requirements on which a passing check asserted nothing", async () => {
    const verifies = {
      "tasks.create": ({ models }) => expectValue(models).toHaveStatus(200),
      "tasks.get-stored": () => {},
    };
    const report = await runAgainstReferenceServer(
      [defineCheck({ id: "T-999", title: "Partly", uses: { models: defineGetProbe("/v1/models") }, verifies })],
      [],
    );
    expect(report.checks).toMatchObject([{ outcome: "pass", unverified_requirements: ["tasks.get-stored"] }]);
  });

  test("has the tested version, and every check that did not run", async () => {
    const patches = [overrideOptions({ defaultVersion: "2026-08-11" })];
    const report = await runAgainstReferenceServer(selectIds("D-01", "D-02", "V-102"), patches, { only: "D-01" });
    expect(report).toMatchObject({ protocol_version: "2026-10-19", not_run: ["D-02", "V-102"] });
  });
});
