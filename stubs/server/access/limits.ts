import { ApiError, createTooLargeError, ToolError } from "../errors.ts";
import { Service } from "../service.ts";
import type { Session } from "../sessions/types.ts";
import type { Caller } from "./auth.ts";

const MAX_RUNNING_TASK_COUNT = 1000;
const MAX_SESSION_FILE_COUNT = 1000;
const MAX_SESSION_BYTES = 256 * 1024 * 1024;

export class LimitService extends Service {
  requireBodyWithinLimit(bytes: number): void {
    const { maxBodyBytes, maxFileBytes } = this.services.options;
    // Report the file size limit, because that is the one that a client can act on.
    if (bytes > maxBodyBytes) throw createTooLargeError("content of the request", Math.min(maxFileBytes, maxBodyBytes));
  }

  requireFileWithinLimit(bytes: number): void {
    const { maxFileBytes } = this.services.options;
    if (bytes > maxFileBytes) throw createTooLargeError("file", maxFileBytes);
  }

  requireTaskCapacity(caller: Caller): void {
    const { running } = this.services.runner;
    if (running.size < MAX_RUNNING_TASK_COUNT) return;
    const callerTasks = [...running].filter((task) => task.caller.principal === caller.principal);
    if (callerTasks.length < MAX_RUNNING_TASK_COUNT) return;
    throw new ApiError(429, "rate_limited", `A caller may run ${MAX_RUNNING_TASK_COUNT} tasks at a time.`, {
      detail: { limit: MAX_RUNNING_TASK_COUNT, remaining: 0 },
      headers: { "Retry-After": "1" },
    });
  }

  requireArtifactCapacity(session: Session, path: string, bytes: number): void {
    const otherFiles = [...session.files.values()].filter((file) => file.path !== path);
    const totalBytes = otherFiles.reduce((sum, file) => sum + file.bytes.length, bytes);
    if (otherFiles.length >= MAX_SESSION_FILE_COUNT || totalBytes > MAX_SESSION_BYTES) {
      throw new ToolError(`A session holds at most ${MAX_SESSION_FILE_COUNT} files and ${MAX_SESSION_BYTES} bytes.`);
    }
  }
}
