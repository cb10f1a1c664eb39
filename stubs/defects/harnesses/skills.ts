import { basename } from "node:path/posix";
import {
  defineDefect,
  deleteField,
  filterList,
  mutateRequest,
  mutateRouteErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  type ServerPatch,
  setField,
  setStatus,
  sliceField,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES, HARNESS_WRITE_ROUTES } from "../../patches/routes.ts";
import { decodeBundleFile } from "../../server/harnesses/skills.ts";

function transformSkillFileField(field: string, transform: (value: string) => string): ServerPatch {
  return mutateRequest(HARNESS_WRITE_ROUTES, updateField(`skills.*.files.*.${field}`, transform));
}

/** Validates only the file paths that match `shouldValidate`. */
function restrictPathValidation(shouldValidate: (path: string) => boolean): ServerPatch {
  return overrideMethod("skills", "requireContainedPaths", (original, skill, param) =>
    original({ ...skill, files: skill.files.filter(({ path }) => shouldValidate(path)) }, param),
  );
}

export default [
  defineDefect(
    "skills-not-shown",
    "harnesses.skill-round-trip",
    mutateSuccessResponse(HARNESS_ROUTES.read, setField("skills", [])),
  ),
  defineDefect(
    "skill-enabled-not-stored",
    "harnesses.skill-round-trip",
    mutateRequest(HARNESS_ROUTES.create, deleteField("skills.*.enabled")),
  ),
  defineDefect(
    "skill-paths-flattened",
    "harnesses.skill-nested-paths",
    mutateSuccessResponse(
      HARNESS_ROUTES.skillFiles,
      updateField("files.*.path", (path) => basename(path)),
    ),
  ),
  defineDefect(
    "skill-path-unguarded",
    "harnesses.skill-path-escape-rejected",
    restrictPathValidation(() => false),
  ),
  defineDefect(
    "skill-path-guard-sees-prefix-only",
    "harnesses.skill-path-escape-rejected",
    restrictPathValidation((path) => /^(\.\.)?\//.test(path)),
  ),
  defineDefect(
    "skill-path-may-be-absolute",
    "harnesses.skill-path-escape-rejected",
    restrictPathValidation((path) => !path.startsWith("/")),
  ),
  defineDefect(
    "skill-line-endings-changed",
    "harnesses.skill-text-preserved",
    transformSkillFileField("content", (text) => text.replaceAll("\r\n", "\n")),
  ),
  defineDefect(
    "skill-text-normalised",
    "harnesses.skill-text-preserved",
    transformSkillFileField("content", (text) => text.normalize()),
  ),
  defineDefect(
    "skill-bytes-read-as-text",
    "harnesses.skill-binary-preserved",
    mutateSuccessResponse(
      HARNESS_ROUTES.skillFiles,
      updateField("files.*", (file) => ({ path: file.path, content: decodeBundleFile(file).toString() })),
    ),
  ),
  defineDefect(
    "skill-needs-no-manifest",
    "harnesses.skill-requires-skill-md",
    overrideMethod("skills", "requireManifest", () => undefined),
  ),
  defineDefect(
    "skill-manifest-matched-by-suffix",
    "harnesses.skill-requires-skill-md",
    overrideMethod("skills", "requireManifest", (original, skill, param) => {
      if (!skill.files.some(({ path }) => path.endsWith("SKILL.md"))) original(skill, param);
    }),
  ),
  defineDefect(
    "skill-shorthand-ignored",
    "harnesses.skill-content-shorthand",
    mutateRequest(HARNESS_WRITE_ROUTES, deleteField("skills.*.content")),
  ),
  defineDefect(
    "skill-files-only-manifest",
    "harnesses.skill-files-endpoint",
    mutateSuccessResponse(HARNESS_ROUTES.skillFiles, sliceField("files", 0, 1)),
  ),
  defineDefect(
    "skill-files-omit-empty",
    "harnesses.skill-files-endpoint",
    mutateSuccessResponse(
      HARNESS_ROUTES.skillFiles,
      filterList("files", (file) => file.content !== ""),
    ),
  ),
  defineDefect(
    "skill-files-bare-array",
    "harnesses.skill-files-wrapped",
    mutateSuccessResponse(
      HARNESS_ROUTES.skillFiles,
      updateField("", ({ files }) => files),
    ),
  ),
  defineDefect(
    "unknown-skill-has-no-files",
    "harnesses.skill-files-not-found",
    mutateRouteErrorResponse(HARNESS_ROUTES.skillFiles, 404, setStatus(200), setField("", { files: [] })),
  ),
  defineDefect(
    "skill-files-lost-on-update",
    "harnesses.skill-survives-put",
    mutateRequest(
      HARNESS_ROUTES.update,
      filterList("skills.*.files", (file) => !file.content_b64),
    ),
  ),
  defineDefect(
    "large-skill-file-cut-when-shown",
    "harnesses.skill-survives-put",
    mutateSuccessResponse(HARNESS_ROUTES.read, sliceField("skills.*.files.*.content", 0, 32_000)),
  ),
];
