import { readdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { CAPABILITIES } from "../../src/protocol/capabilities.ts";
import { getPackageFilePath } from "../../src/protocol/package.ts";
import {
  CHAPTERS,
  findRequirement,
  getAllRequirements,
  getRequirement,
  getSpecPath,
  getSpecUrl,
  isObservableMust,
} from "../../src/protocol/requirements.ts";

const requirements = getAllRequirements();
const names = requirements.flatMap((rule) => [rule.id, ...rule.aliases]);

function getIdsMatching(isInvalid: (rule: (typeof requirements)[number]) => unknown) {
  return requirements.filter(isInvalid).map((rule) => rule.id);
}

describe("the catalogue", () => {
  it("has one file a chapter", () => {
    const files = readdirSync(getPackageFilePath("requirements")).filter((file) => file.endsWith(".tsv"));
    expect(files.sort()).toEqual(CHAPTERS.map((chapter) => `${chapter}.tsv`).sort());
  });

  it("uses each id and alias once", () => {
    expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
  });

  it("retains every id and alias, because reports and baselines store them", () => {
    expect(names.length).toBeGreaterThanOrEqual(1501);
  });

  it("names every requirement <chapter>.<name>, in lower case", () => {
    const form = new RegExp(`^(${CHAPTERS.join("|")})\\.[a-z0-9-]+$`);
    expect(names.filter((name) => !form.test(name))).toEqual([]);
    expect(getIdsMatching((rule) => !rule.id.startsWith(`${rule.chapter}.`))).toEqual([]);
  });

  it("gives every requirement a section and non-empty needs", () => {
    expect(getIdsMatching((rule) => !/^[\d.]*#[a-z0-9-]+$/.test(rule.section) || rule.needs.length === 0)).toEqual([]);
  });

  it("has no requirement whose until precedes its since", () => {
    expect(getIdsMatching((rule) => rule.until && rule.until < rule.since)).toEqual([]);
  });

  it("gates no requirement on a newer capability", () => {
    expect(getIdsMatching((rule) => rule.capabilities.some((name) => CAPABILITIES[name].since > rule.since))).toEqual(
      [],
    );
  });

  it("makes every unconfirmed requirement advisory", () => {
    expect(getIdsMatching((rule) => rule.unconfirmed && !rule.advisory)).toEqual([]);
  });

  it("has no statement that names another requirement", () => {
    expect(getIdsMatching((rule) => rule.statement.match(/[a-z]+\.[a-z0-9-]+/g)?.some(findRequirement))).toEqual([]);
  });
});

describe("requirement lookup", () => {
  it("finds it by id or alias, in any letter case", () => {
    expect(findRequirement("Errors.Harness-Not-Found")?.id).toBe("harnesses.get-not-found");
    expect(getRequirement("errors.harness-not-found")).toBe(getRequirement("harnesses.get-not-found"));
  });

  it("names an unknown id", () => {
    expect(findRequirement("tasks.nonsense")).toBeUndefined();
    expect(() => getRequirement("tasks.nonsense")).toThrow('Unknown requirement "tasks.nonsense"');
  });

  it("reads the gates", () => {
    expect(getRequirement("sessions.branch-with-answer")).toMatchObject({
      since: "2026-10-19",
      until: null,
      class: "full",
      capabilities: ["session_branching", "input_requests"],
      amendment: true,
    });
  });

  it.each([
    ["tasks.create", false],
    ["errors.field-param", true],
    ["files.archive", true],
    ["files.preview", true],
  ])("%s is advisory: %s", (id, advisory) => {
    expect(getRequirement(id).advisory).toBe(advisory);
  });

  it.each([
    ["tasks.create", true, null],
    ["files.preview", false, "a permission: nothing to break"],
    ["sessions.continue-expired", false, "takes hours or days to see"],
    ["security.no-credential-in-logs", false, "cannot be seen from outside the server"],
    ["versioning.client-ignores-fields", false, "binds clients, not servers"],
  ])("%s is an observable MUST: %s", (id, observable, excluded) => {
    expect(isObservableMust(getRequirement(id))).toBe(observable);
    expect(getRequirement(id).excluded).toBe(excluded);
  });
});

describe("links to the specification", () => {
  it.each([
    ["tasks.create", "2026-09-12", "protocol/versions/2026-09-12/tasks.md#1-run-a-task"],
    ["plugins.package-format", "2026-08-11", "protocol/versions/2026-09-12/plugins.md#1-what-a-plugin-is"],
    ["harnesses.delete-always-keeps-history", "2026-10-19", "protocol/versions/2026-10-04/harnesses.md#53-delete"],
    ["versioning.mixed-casing", "2026-08-11", "protocol/VERSIONING.md#the-current-versions-known-compromises"],
  ] as const)("%s under %s", (id, version, path) => {
    expect(getSpecPath(getRequirement(id), version)).toBe(path);
    expect(getSpecUrl(getRequirement(id), version)).toBe(
      `https://github.com/HarnessRouter/harnessrouter/blob/main/${path}`,
    );
  });
});
