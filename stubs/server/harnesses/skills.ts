import { posix } from "node:path";
import { z } from "zod";
import { isContainedPath } from "../contained-path.ts";
import { ApiError, createUnprocessableError } from "../errors.ts";
import { parseInput } from "../json.ts";
import { Service } from "../service.ts";
import type { Task } from "../tasks/types.ts";
import type { BundleFile, Harness, Skill } from "./types.ts";

export const SKILLS_DIRECTORY = "/skills";
const MANIFEST_FILENAME = "SKILL.md";

export const BundleFileSchema = z
  .object({ path: z.string(), content: z.string().optional(), content_b64: z.base64().optional() })
  .refine((file) => (file.content === undefined) !== (file.content_b64 === undefined), {
    error: "a file has either content or content_b64",
  });

const SkillEntry = z.object({
  name: z.string().min(1),
  enabled: z.boolean().default(true),
  files: z.array(BundleFileSchema).optional(),
  content: z.string().optional(),
});

export function decodeBundleFile(file: BundleFile): Buffer {
  return file.content_b64 === undefined ? Buffer.from(file.content ?? "") : Buffer.from(file.content_b64, "base64");
}

export class SkillService extends Service {
  parseSkill(entry: unknown, index: number): Skill {
    const { name, enabled, content, files } = parseInput(SkillEntry, entry, ["skills", index]);
    const shorthandFiles = content === undefined ? [] : [{ path: MANIFEST_FILENAME, content }];
    const skill = { name, enabled, files: files?.length ? files : shorthandFiles };
    this.requireContainedPaths(skill, `skills.${index}`);
    // A disabled entry with no files only switches off a skill of that name.
    if (enabled || skill.files.length > 0) this.requireManifest(skill, `skills.${index}.files`);
    return skill;
  }

  requireContainedPaths(skill: Skill, param: string): void {
    if (isContainedPath(skill.name) && skill.files.every((file) => isContainedPath(file.path))) return;
    throw createUnprocessableError("The name and the files of a skill must stay inside its directory.", param);
  }

  requireManifest(skill: Skill, param: string): void {
    if (skill.files.some((file) => file.path === MANIFEST_FILENAME)) return;
    throw createUnprocessableError(`A skill needs a ${MANIFEST_FILENAME} file.`, param);
  }

  getSkillFiles(harness: Harness, name: string): BundleFile[] {
    const skill = harness.config.skills.find((candidate) => candidate.name === name);
    if (!skill) throw new ApiError(404, "reference_skill_not_found", "The harness has no such skill.");
    return skill.files;
  }

  listEnabledSkills(harness: Harness): Skill[] {
    return harness.config.skills.filter((skill) => skill.enabled);
  }

  /** Mounts the skill's directory, and adds its location and description to the agent's instructions. */
  mountSkill(task: Task, skill: Skill): void {
    const directory = posix.join(SKILLS_DIRECTORY, skill.name);
    const files = new Map(skill.files.map((file) => [posix.normalize(file.path), decodeBundleFile(file)]));
    task.mounts.set(directory, files);
    const description = /^description:(.*)$/m.exec(files.get(MANIFEST_FILENAME)?.toString() ?? "")?.[1] ?? "";
    task.guidance.push(`The skill ${skill.name} is in ${directory}.${description}`);
  }
}
