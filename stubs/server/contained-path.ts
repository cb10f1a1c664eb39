import { posix } from "node:path";

/** Whether the relative `path` resolves inside its base directory, on POSIX and on Windows. */
export function isContainedPath(path: string): boolean {
  const [first] = posix.normalize(path.replaceAll("\\", "/")).split("/");
  return !["", ".", ".."].includes(first ?? "") && !/^[a-z]:|\0/i.test(path);
}
