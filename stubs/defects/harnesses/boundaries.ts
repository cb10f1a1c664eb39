import {
  createStatefulPatch,
  defineDefect,
  filterList,
  mutateRequest,
  mutateSuccessResponse,
  sliceField,
  updateField,
} from "../../patches/index.ts";
import { HARNESS_ROUTES, HARNESS_WRITE_ROUTES } from "../../patches/routes.ts";
import { transformMountedSkill } from "../../patches/skills.ts";

export default [
  defineDefect(
    "system-prompt-truncated",
    "harnesses.update",
    mutateRequest(
      HARNESS_WRITE_ROUTES,
      updateField("system_prompt", (prompt) => prompt?.slice?.(0, 4096) ?? prompt),
    ),
  ),
  defineDefect(
    "harness-list-shows-first-prompt",
    "harnesses.update",
    createStatefulPatch(() => {
      const firstPrompts = new Map<string, string>();
      return mutateSuccessResponse(
        HARNESS_ROUTES.list,
        updateField("harnesses.*", (harness) => ({
          ...harness,
          systemPrompt: firstPrompts.getOrInsert(harness.id, harness.systemPrompt),
        })),
      );
    }),
  ),
  defineDefect(
    "harness-name-stored-as-utf8mb3",
    "harnesses.create-field-mapping",
    mutateRequest(
      HARNESS_WRITE_ROUTES,
      updateField("name", (name) => name?.replaceAll?.(/[\u{10000}-\u{10ffff}]/gu, "?") ?? name),
    ),
  ),
  defineDefect(
    "harness-list-capped",
    "harnesses.create",
    mutateSuccessResponse(HARNESS_ROUTES.list, sliceField("harnesses", -25)),
  ),
  defineDefect(
    "skill-file-list-capped",
    "harnesses.skill-files-endpoint",
    mutateSuccessResponse(HARNESS_ROUTES.skillFiles, sliceField("files", 0, 100)),
  ),
  defineDefect(
    "skill-dotfiles-omitted",
    "harnesses.skill-files-endpoint",
    mutateSuccessResponse(
      HARNESS_ROUTES.skillFiles,
      filterList("files", ({ path }) => !path.startsWith(".")),
    ),
  ),
  defineDefect(
    "skill-byte-order-mark-stripped",
    "harnesses.skill-text-preserved",
    mutateSuccessResponse(
      HARNESS_ROUTES.skillFiles,
      updateField("files.*.content", (text) => text.replace(/^\ufeff/, "")),
    ),
  ),
  defineDefect(
    "skill-copy-stops-at-depth-five",
    "harnesses.skill-whole-folder-materialised",
    transformMountedSkill((files) => files.filter(({ path }) => path.split("/").length <= 5)),
  ),
  defineDefect(
    "skill-base64-written-undecoded",
    "harnesses.skill-whole-folder-materialised",
    transformMountedSkill((files) =>
      files.map(({ path, content, content_b64 }) => ({ path, content: content ?? content_b64 })),
    ),
  ),
];
