import Type from "typebox";
import { booleanSchema, defineObject, stringSchema } from "./builders.ts";

export const SkillFile = defineObject({ path: stringSchema }, { content: stringSchema, content_b64: stringSchema });

export const Skill = defineObject(
  { name: stringSchema },
  { enabled: booleanSchema, files: Type.Array(SkillFile), content: stringSchema, blob: stringSchema },
);

/** The files of a skill or of a plugin. */
export const FileList = defineObject({ files: Type.Array(SkillFile) });
