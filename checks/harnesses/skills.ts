import {
  defineInvalidCreatesProbe,
  defineInvalidUpdatesProbe,
  expectInvalidBodyStatus,
  expectWritesRejected,
} from "../support/harnesses/rejected-writes.ts";
import { expectSkillsMatch } from "../support/harnesses/settings-assertions.ts";
import {
  buildBinaryFile,
  buildSkill,
  buildSkillManifest,
  decodeFileBytes,
  type SkillFile,
} from "../support/harnesses/skill-bundles.ts";
import {
  defineRenameProbe,
  edgeCaseSkillsProbe,
  rewrittenSkillProbe,
  shorthandSkillProbe,
  simpleSkillProbe,
  unknownSkillsProbe,
} from "../support/harnesses/skill-probes.ts";
import type { HarnessFields } from "../support/harnesses/test-harness.ts";
import { configuredHarnessProbe } from "../support/harnesses/write-probes.ts";
import {
  createNonce,
  defineCheck,
  expect,
  INVALID_BODY_STATUSES,
  requireSuccess,
  skipAssertion,
} from "../support/index.ts";
import {
  expectFilesUnchanged,
  expectNestedPaths,
  expectSameBytes,
  expectSamePaths,
  getListedFiles,
  requireAllFilesListed,
} from "./skill-assertions.ts";

/** A name that matches no existing file, in case a faulty server writes it. */
const UNIQUE_FILENAME = `uhpc-${createNonce()}.md`;

const SKILL_WITHOUT_MANIFEST = { name: "headless", files: [{ path: "notes.md", content: "No manifest.\n" }] };
const MISNAMED_MANIFESTS = ["NOT-SKILL.md", "SKILL.md.bak"].map((path) => ({
  path,
  content: buildSkillManifest("headless"),
}));
const MISSING_MANIFEST_CASES = [
  { skills: [buildSkill("whole"), SKILL_WITHOUT_MANIFEST] },
  { skills: [{ name: "headless", files: MISNAMED_MANIFESTS }] },
];

const PATH_TRAVERSAL_CASES = [
  ...[`../${UNIQUE_FILENAME}`, `references/../../${UNIQUE_FILENAME}`, `../leaky-sibling/${UNIQUE_FILENAME}`].map(
    (path) => ({ path, content: "x" }),
  ),
  buildBinaryFile(`./../${UNIQUE_FILENAME}`, [1]),
].map(buildFieldsWithSkillFile);
const ABSOLUTE_PATH = `/tmp/${UNIQUE_FILENAME}`;

function buildFieldsWithSkillFile(file: SkillFile): HarnessFields {
  return { skills: [buildSkill("leaky", file)] };
}

export default [
  defineCheck({
    id: "F-03",
    title:
      "GET /v1/harnesses/{id}/skills/{name}/files returns every file of a skill, including nested and binary files",
    uses: { withSkills: simpleSkillProbe },
    verifies: {
      "harnesses.skill-files-endpoint": ({ withSkills }) => withSkills.directories.map(expectSamePaths),
      "harnesses.skill-nested-paths": ({ withSkills }) => withSkills.directories.map(expectNestedPaths),
      "harnesses.skill-binary-preserved": ({ withSkills }) =>
        withSkills.directories.map((directory) => expectSameBytes(directory, "content_b64")),
    },
  }),
  defineCheck({
    id: "F-04",
    title: "Renaming a harness with PUT preserves the files of its skills",
    uses: { withSkills: simpleSkillProbe, renamed: defineRenameProbe(simpleSkillProbe) },
    verifies: {
      "harnesses.skill-survives-put": ({ withSkills, renamed }) => {
        const [before] = withSkills.directories.map((directory) => getListedFiles(directory).pluckField("path"));
        expect(renamed.exchange).toHaveStatus(200);
        for (const directory of renamed.directories) {
          expect(directory.exchange).toHaveSuccessStatus();
          if (before && directory.exchange.ok)
            expect(getListedFiles(directory).pluckField("path")).toHaveSameMembers(before);
          else skipAssertion("the skill files were not listed both before and after the update");
        }
      },
    },
  }),
  defineCheck({
    id: "F-05",
    title: "POST /v1/harnesses with a skill that has no SKILL.md returns 400 or 422",
    uses: { creates: defineInvalidCreatesProbe({ skills: [SKILL_WITHOUT_MANIFEST] }) },
    verifies: {
      "harnesses.skill-requires-skill-md": ({ creates }) =>
        creates.map(({ exchange }) => expectInvalidBodyStatus(exchange)),
    },
  }),
  defineCheck({
    id: "F-130",
    title: "Every text and binary file of a skill is returned byte for byte",
    uses: { withSkills: edgeCaseSkillsProbe },
    verifies: {
      "harnesses.skill-files-endpoint": ({ withSkills }) => withSkills.directories.map(expectSamePaths),
      "harnesses.skill-nested-paths": ({ withSkills }) => withSkills.directories.map(expectNestedPaths),
      "harnesses.skill-text-preserved": ({ withSkills }) =>
        withSkills.directories.map((directory) => expectSameBytes(directory, "content")),
      "harnesses.skill-binary-preserved": ({ withSkills }) =>
        withSkills.directories.map((directory) => expectSameBytes(directory, "content_b64")),
      "harnesses.skill-files-wrapped": ({ withSkills }) => {
        for (const { exchange } of withSkills.directories) {
          if (exchange.ok) expect(exchange).atField("files").toHaveType("array");
          else skipAssertion("GET of the skill files did not return 2xx");
        }
      },
    },
  }),
  defineCheck({
    id: "F-131",
    title: "A harness object lists each skill with its name and enabled state",
    uses: { configured: configuredHarnessProbe },
    verifies: {
      "harnesses.skill-round-trip": ({ configured: { harness, read } }) =>
        expectSkillsMatch(harness.created.requestJson, requireSuccess(read, "harnesses.create")),
    },
  }),
  defineCheck({
    id: "F-132",
    title: "A skill sent with a `content` field and no `files` field is stored with that content as its SKILL.md file",
    uses: { withSkills: shorthandSkillProbe },
    verifies: {
      "harnesses.skill-content-shorthand": ({ withSkills }) => {
        for (const directory of withSkills.directories) {
          const manifest = getListedFiles(directory).findItem("path", "SKILL.md");
          expect(getListedFiles(directory).pluckField("path")).toEqual(["SKILL.md"]);
          if (manifest.isPresent)
            expect(manifest.deriveValue("text", decodeFileBytes(manifest).toString())).toEqual(
              directory.sent.getField("content"),
            );
          else skipAssertion("the skill files contain no manifest");
        }
      },
    },
  }),
  defineCheck({
    id: "F-133",
    title: "A PUT that changes only the harness name preserves every byte of every skill, including large ones",
    uses: { withSkills: edgeCaseSkillsProbe, renamed: defineRenameProbe(edgeCaseSkillsProbe) },
    verifies: {
      "harnesses.skill-survives-put": ({ withSkills, renamed }) => {
        expect(renamed.exchange).toHaveSuccessStatus();
        expectFilesUnchanged(withSkills.directories, renamed.directories);
      },
    },
  }),
  defineCheck({
    id: "F-134",
    title: "POST or PUT of a harness returns 400 or 422 and changes nothing if any skill has no SKILL.md",
    uses: {
      creates: defineInvalidCreatesProbe(...MISSING_MANIFEST_CASES),
      updates: defineInvalidUpdatesProbe(...MISSING_MANIFEST_CASES),
    },
    verifies: {
      "harnesses.skill-requires-skill-md": ({ creates, updates }) =>
        expectWritesRejected([...creates, ...updates], expectInvalidBodyStatus),
    },
  }),
  defineCheck({
    id: "F-135",
    title: "POST or PUT of a harness returns 400, 403 or 422 if a skill file's path is outside the skill directory",
    uses: {
      creates: defineInvalidCreatesProbe(...PATH_TRAVERSAL_CASES),
      updates: defineInvalidUpdatesProbe(...PATH_TRAVERSAL_CASES.slice(0, 2)),
      absolute: defineInvalidCreatesProbe(buildFieldsWithSkillFile({ path: ABSOLUTE_PATH, content: "x" })),
    },
    verifies: {
      "harnesses.skill-path-escape-rejected": ({ creates, updates, absolute }) => {
        // A web application firewall may reject such a path first, with 403.
        expectWritesRejected([...creates, ...updates], (exchange) =>
          expect(exchange).toHaveStatus(...INVALID_BODY_STATUSES, 403),
        );
        // A server may treat an absolute path as relative to the skill directory, which is safe.
        for (const { exchange } of absolute) {
          expect(
            exchange.getField("skills").findItem("name", "leaky").getField("files").findItem("path", ABSOLUTE_PATH),
          ).toBeUndefined();
        }
      },
    },
  }),
  defineCheck({
    id: "F-136",
    title: "GET /v1/harnesses/{id}/skills/{name}/files returns 404 for an unknown skill or harness",
    uses: { withSkills: simpleSkillProbe, unknown: unknownSkillsProbe },
    verifies: {
      "harnesses.skill-files-not-found": ({ withSkills, unknown }) => {
        for (const { exchange } of withSkills.directories) requireSuccess(exchange, "harnesses.skill-files-endpoint");
        expect(unknown.unknownHarness).toHaveError(404, "harness_not_found");
        expect(unknown.unknownSkill).toHaveStatus(404);
      },
    },
  }),
  defineCheck({
    id: "F-137",
    title: "PUT /v1/harnesses/{id} with a changed skill replaces the skill's files with exactly those in the request",
    uses: { skill: rewrittenSkillProbe },
    verifies: {
      "harnesses.update-replaces": ({ skill: { before, exchange, after } }) => {
        requireSuccess(exchange, "harnesses.update");
        before.forEach(requireAllFilesListed);
        for (const directory of after) {
          expectSamePaths(directory);
          expectSameBytes(directory, "content");
        }
      },
    },
  }),
];
