/** What one revision of the code has computed, so that an interrupted sample resumes. */
import { createHash } from "node:crypto";
import { existsSync, globSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const INPUT_FILES = ["{checks,fixture,src,stubs/server}/**/*.ts", "requirements/*.tsv"];

export function createCacheDirectory(): string {
  const hash = createHash("sha1");
  for (const file of globSync(INPUT_FILES).sort()) hash.update(readFileSync(file));
  const directory = join(".mutate", hash.digest("hex").slice(0, 12));
  mkdirSync(directory, { recursive: true });
  return directory;
}

export async function readOrCompute<T>(file: string, compute: () => Promise<T>): Promise<T> {
  if (!existsSync(file)) writeFileSync(file, JSON.stringify(await compute()));
  return JSON.parse(readFileSync(file, "utf8"));
}

export function readTsvRows(file: string): string[][] {
  const lines = readFileSync(file, "utf8").split("\n");
  return lines.filter(Boolean).map((line) => line.split("\t"));
}
