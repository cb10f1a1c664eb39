import { defineDefect, overrideMethod, type ServerPatch } from "../../patches/index.ts";
import { omitSkippedEntries } from "./helpers.ts";

function overrideSkillPathPattern(pattern: RegExp): ServerPatch {
  return overrideMethod("pluginDerivation", "getSkillDirectory", (_, path) => pattern.exec(path)?.[1]);
}

/** Loads an invalid skill if its SKILL.md matches `pattern`. */
function acceptInvalidSkill(pattern: RegExp): ServerPatch {
  return overrideMethod("pluginDerivation", "parseSkill", (original, name, markdown) => {
    const skill = original(name, markdown);
    return typeof skill === "string" && pattern.test(markdown) ? { name, description: "A skill." } : skill;
  });
}

export default [
  defineDefect(
    "plugin-skill-file-in-any-case",
    "plugins.skill-discovery",
    overrideSkillPathPattern(/^skills\/([^/]+)\/SKILL\.md$/i),
  ),
  defineDefect(
    "plugin-skills-searched-deep",
    "plugins.skill-no-deep-scan",
    overrideSkillPathPattern(/^skills\/(?:.*\/)?([^/]+)\/SKILL\.md$/),
  ),
  defineDefect(
    "plugin-skill-any-directory",
    "plugins.skill-name-matches-directory",
    overrideMethod("pluginDerivation", "matchesDirectoryName", () => true),
  ),
  defineDefect(
    "invalid-plugin-skill-unreported",
    "plugins.skill-invalid-skipped plugins.nothing-dropped-silently",
    omitSkippedEntries(/^skills\//),
  ),
  defineDefect("plugin-skill-without-frontmatter", "plugins.skill-frontmatter", acceptInvalidSkill(/^[^-]/)),
  defineDefect("plugin-skill-dotted-name", "plugins.skill-name-syntax", acceptInvalidSkill(/^name: .*\./m)),
  defineDefect(
    "plugin-skill-description-unbounded",
    "plugins.skill-description-length",
    acceptInvalidSkill(/^description: .{1025}/m),
  ),
  defineDefect(
    "plugin-skill-frontmatter-closed",
    "plugins.skill-optional-frontmatter",
    overrideMethod("pluginDerivation", "parseSkill", (original, name, markdown) =>
      /^metadata:/m.test(markdown) ? "The frontmatter has an unknown member." : original(name, markdown),
    ),
  ),
  defineDefect(
    "plugin-skill-description-read-as-a-line",
    "plugins.object-skills",
    overrideMethod("pluginDerivation", "parseSkill", (original, name, markdown) => {
      const skill = original(name, markdown);
      return typeof skill === "string"
        ? skill
        : { ...skill, description: /^description: (.*)/m.exec(markdown)?.[1] ?? "" };
    }),
  ),
  defineDefect(
    "plugin-skill-needs-unix-line-ends",
    "plugins.skill-frontmatter",
    overrideMethod("pluginDerivation", "parseSkill", (original, name, markdown) =>
      markdown.startsWith("---\n") ? original(name, markdown) : "SKILL.md has no frontmatter.",
    ),
  ),
];
