import { ApiError } from "../errors.ts";

export function createEnvironmentInvalidError(message: string, param?: string, status = 422): ApiError {
  return new ApiError(status, "environment_invalid", message, { param });
}

export function createNotReadyError(message: string, param?: string): ApiError {
  return new ApiError(409, "environment_not_ready", message, { param });
}

/** Ends a build as failed. The message becomes its `error`. */
export class BuildError extends Error {}
