import { posix } from "node:path";
import { generateId } from "../../../fixture/ids.ts";
import { isContainedPath } from "../contained-path.ts";
import { ToolError } from "../errors.ts";
import { SKILLS_DIRECTORY } from "../harnesses/skills.ts";
import { Service } from "../service.ts";
import type { Session, SessionFile } from "../sessions/types.ts";
import type { InputFile, Task } from "../tasks/types.ts";

export const WORKING_DIRECTORY = "/workspace";

/** The file system that an agent sees: its session's working directory, and the task's read-only mounts. */
export class WorkspaceService extends Service {
  /** Every file that the task can read, by absolute path. */
  getVisibleFiles(task: Task): Map<string, Uint8Array> {
    const files = new Map<string, Uint8Array>();
    for (const { path, bytes } of task.session.files.values()) files.set(toAbsolutePath(path), bytes);
    for (const [directory, mounted] of task.mounts) {
      for (const [path, bytes] of mounted) files.set(posix.join(directory, path), bytes);
    }
    return files;
  }

  findFile(task: Task, path: string): Uint8Array | undefined {
    return this.getVisibleFiles(task).get(toAbsolutePath(path));
  }

  /**
   * Skills use paths relative to their own directory, so skill directories are searched after the working directory.
   */
  readFile(task: Task, path: string): Uint8Array {
    const files = this.getVisibleFiles(task);
    const directories = [
      WORKING_DIRECTORY,
      SKILLS_DIRECTORY,
      ...task.skills.map(({ name }) => `${SKILLS_DIRECTORY}/${name}`),
    ];
    const bytes = directories.map((directory) => files.get(posix.resolve(directory, path))).find(Boolean);
    if (!bytes) throw new ToolError(`${path}: No such file or directory`);
    return bytes;
  }

  /** The names in a directory, the name of a file, or the names that fit a pattern with a final `*`. */
  listPath(task: Task, path: string): string[] {
    const target = toAbsolutePath(path);
    const files = this.getVisibleFiles(task);
    if (files.has(target)) return [path];
    const isPattern = target.endsWith("*");
    const prefix = posix.join(isPattern ? posix.dirname(target) : target, "/");
    const matchingPaths = [...files.keys()].filter((file) => file.startsWith(isPattern ? target.slice(0, -1) : prefix));
    if (matchingPaths.length === 0 && target !== WORKING_DIRECTORY)
      throw new ToolError(`${path}: No such file or directory`);
    return [...new Set(matchingPaths.map((file) => file.slice(prefix.length).replace(/\/.*/s, "")))].sort();
  }

  writeFile(task: Task, path: string, bytes: Uint8Array): void {
    const relativePath = this.requireWritablePath(task, path);
    this.services.limits.requireArtifactCapacity(task.session, relativePath, bytes.length);
    task.turn.written.set(relativePath, this.putFile(task.session, relativePath, bytes, true));
  }

  removeFile(task: Task, path: string): void {
    const relativePath = this.requireWritablePath(task, path);
    task.session.files.delete(relativePath);
    task.turn.written.delete(relativePath);
  }

  /** Returns `path` relative to the working directory. Throws for a path outside it or on a mount. */
  requireWritablePath(task: Task, path: string): string {
    const relativePath = posix.relative(WORKING_DIRECTORY, toAbsolutePath(path));
    if (!isContainedPath(relativePath) || this.isMounted(task, path))
      throw new ToolError(`${path}: Read-only file system`);
    return relativePath;
  }

  isMounted(task: Task, path: string): boolean {
    return [...task.mounts.keys()].some((directory) => toAbsolutePath(path).startsWith(`${directory}/`));
  }

  /** Only the last segment of `filename` is used, to prevent path traversal. */
  storeInputFile(session: Session, { filename, bytes }: InputFile): void {
    const name = filename.replace(/^.*[\\/]/s, "");
    const path = isContainedPath(name) ? name : "input";
    this.putFile(session, path, bytes, session.files.get(path)?.isArtifact ?? false);
  }

  /** An overwritten file keeps its id, so that earlier citations stay valid. */
  putFile(session: Session, path: string, bytes: Uint8Array, isArtifact: boolean): SessionFile {
    const { id, createdAt } = session.files.get(path) ?? { id: generateId("file_"), createdAt: this.getNowSeconds() };
    const file = { id, path, bytes, createdAt, isArtifact };
    session.files.set(path, file);
    return file;
  }
}

function toAbsolutePath(path: string): string {
  return posix.resolve(WORKING_DIRECTORY, path);
}
