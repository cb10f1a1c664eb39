import type { ObservedValue } from "../index.ts";

export type SkillFile = { path: string; content: string } | { path: string; content_b64: string };

export interface Skill {
  name: string;
  files: SkillFile[];
}

export const ALL_BYTE_VALUES = Array.from({ length: 256 }, (_, byte) => byte);
export const SKILL_DESCRIPTION = "A test skill.";

/** A SKILL.md with the front matter that agents require. */
export function buildSkillManifest(name: string, body = "Nothing to do here.\n"): string {
  return `---\nname: ${name}\ndescription: ${SKILL_DESCRIPTION}\n---\n\n${body}`;
}

export function buildSkill(name: string, ...files: SkillFile[]): Skill {
  return { name, files: [{ path: "SKILL.md", content: buildSkillManifest(name) }, ...files] };
}

export function buildBinaryFile(path: string, bytes: Iterable<number>): SkillFile {
  return { path, content_b64: Buffer.from([...bytes]).toString("base64") };
}

/** Decodes a file's bytes from `content_b64` or `content`. */
export function decodeFileBytes(file: ObservedValue): Buffer {
  const base64 = file.getField("content_b64").string;
  return base64 ? Buffer.from(base64, "base64") : Buffer.from(file.getField("content").string ?? "");
}

/** The files in the body of a skill's or a plugin's files endpoint. Lenient: also accepts a top-level array. */
export function getFileList(exchange: ObservedValue): ObservedValue {
  return Array.isArray(exchange.value) ? exchange : exchange.getField("files");
}
