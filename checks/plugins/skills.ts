import { buildSkillManifest } from "../support/harnesses/skill-bundles.ts";
import { defineCheck, expect, type Probe } from "../support/index.ts";
import { defineInstallProbe } from "../support/plugins/install-probes.ts";
import { buildPlugin, buildSkillFile, buildTextFile } from "../support/plugins/packages.ts";
import { expectSkipped, getComponentNames, type InstalledPlugin } from "../support/plugins/plugin-helpers.ts";
import { defineComponentCheck } from "./table-checks.ts";

const INVALID_SKILL_REQUIREMENT = "plugins.skill-invalid-skipped";
const OPTIONAL_FRONTMATTER_FIELDS =
  "license: MIT\ncompatibility: Any agent\nmetadata:\n  author: nobody\nallowed-tools: Read Bash";
/** Descriptions that a frontmatter reader gets wrong unless it is a real YAML parser. */
const YAML_DESCRIPTIONS = {
  quoted: { yaml: '"Checks: one, two"', expected: "Checks: one, two" },
  folded: { yaml: ">-\n  Two\n  lines", expected: "Two lines" },
  wrapped: { yaml: "Two\n  lines", expected: "Two lines" },
  dashed: { yaml: "One --- two, é日本😀", expected: "One --- two, é日本😀" },
  apostrophe: { yaml: "'It''s #1'", expected: "It's #1" },
};

/** Builds a SKILL.md from the name of its directory. */
type SkillManifestBuilder = (directory: string) => string;

function createManifestBuilder(frontmatterFields: string): SkillManifestBuilder {
  return (directory) => `---\nname: ${directory}\n${frontmatterFields}\n---\n\nNothing to do here.\n`;
}

function createManifestBuildersByName(...names: string[]): Record<string, SkillManifestBuilder> {
  return Object.fromEntries(names.map((name) => [name, (directory: string) => buildSkillManifest(directory)]));
}

function defineSkillsProbe(manifests: [string, SkillManifestBuilder][]): Probe<InstalledPlugin> {
  return defineInstallProbe(
    buildPlugin("sample", ...manifests.map(([name, buildManifest]) => buildSkillFile(name, buildManifest(name)))),
    INVALID_SKILL_REQUIREMENT,
  );
}

export default [
  defineCheck({
    id: "P-140",
    title:
      "Each directory directly under skills/ that contains a SKILL.md loads as a skill, and no other directory does",
    uses: {
      installed: defineInstallProbe(
        buildPlugin(
          "sample",
          buildSkillFile("first"),
          buildSkillFile("second"),
          buildTextFile("skills/lowercase/skill.md", buildSkillManifest("lowercase")),
          buildTextFile("skills/notes/README.md", buildSkillManifest("notes")),
          buildSkillFile("group/inner", buildSkillManifest("inner")),
          buildSkillFile("first/nested", buildSkillManifest("nested")),
        ),
        "plugins.skill-discovery",
      ),
    },
    verifies: {
      "plugins.skill-discovery"({ installed }) {
        expect(getComponentNames(installed.plugin, "skills"))
          .toContain("first")
          .toContain("second")
          .notToContain("lowercase")
          .notToContain("notes");
      },
      "plugins.skill-no-deep-scan": ({ installed }) =>
        expect(getComponentNames(installed.plugin, "skills"))
          .notToContain("inner")
          .notToContain("nested")
          .notToContain("group"),
    },
  }),
  defineCheck({
    id: "P-141",
    title:
      "A plugin skill whose name differs from its directory name is listed in the `skipped` field, and the valid skills load",
    uses: {
      mixed: defineSkillsProbe([
        ["folder", () => buildSkillManifest("other")],
        ["good", buildSkillManifest],
      ]),
    },
    verifies: {
      "plugins.skill-name-matches-directory": ({ mixed }) =>
        expect(getComponentNames(mixed.plugin, "skills")).notToContain("other").notToContain("folder"),
      [INVALID_SKILL_REQUIREMENT]({ mixed: { plugin } }) {
        expect(getComponentNames(plugin, "skills")).toContain("good");
        if (plugin.getField("skills").getItems().length < 2) expectSkipped(plugin, "folder");
      },
    },
  }),
  defineComponentCheck<SkillManifestBuilder>({
    id: "P-142",
    title: "A skill loads only if its SKILL.md frontmatter, name and description follow the Agent Skills format",
    list: "skills",
    defineInstallProbe: defineSkillsProbe,
    cases: {
      "plugins.skill-frontmatter": {
        valid: {
          windows: (name) => buildSkillManifest(name).replaceAll("\n", "\r\n"),
          reordered: (name) => `---\n# A comment.\ndescription: Comes first.\nname: "${name}"\n---\n\nNothing to do.\n`,
          ruled: (name) => buildSkillManifest(name, "Above.\n\n---\n\nname: other\n\n---\n"),
        },
        invalid: {
          headless: () => "No frontmatter.\n",
          malformed: createManifestBuilder("description: [unclosed"),
          nameless: () => "---\ndescription: No name.\n---\n",
          undescribed: createManifestBuilder("license: MIT"),
        },
      },
      "plugins.skill-name-syntax": {
        valid: createManifestBuildersByName("with-2-hyphens", "a".repeat(64)),
        invalid: createManifestBuildersByName(
          "Upper",
          "with.dot",
          "two--hyphens",
          "last-",
          "under_score",
          "b".repeat(65),
        ),
      },
      "plugins.skill-description-length": {
        valid: {
          longest: createManifestBuilder(`description: ${"x".repeat(1024)}`),
          accented: createManifestBuilder(`description: ${"\u00e9".repeat(1024)}`),
        },
        invalid: {
          blank: createManifestBuilder('description: ""'),
          wordy: createManifestBuilder(`description: ${"x".repeat(1025)}`),
        },
      },
      "plugins.skill-optional-frontmatter": {
        valid: { thorough: createManifestBuilder(`description: Has every member.\n${OPTIONAL_FRONTMATTER_FIELDS}`) },
      },
    },
  }),
  defineCheck({
    id: "P-143",
    title: "A skill's description is parsed as YAML, including quoted and folded scalars",
    uses: {
      installed: defineSkillsProbe(
        Object.entries(YAML_DESCRIPTIONS).map(([name, { yaml }]) => [
          name,
          createManifestBuilder(`description: ${yaml}`),
        ]),
      ),
    },
    verifies: {
      "plugins.object-skills": ({ installed }) =>
        Object.entries(YAML_DESCRIPTIONS).map(([name, { expected }]) =>
          expect(installed.plugin.getField("skills").findItem("name", name)).atField("description").toEqual(expected),
        ),
    },
  }),
];
