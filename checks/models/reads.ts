/** Reads and assertions that several models share. */
import type { Read } from "../../src/explore/model.ts";
import { type Exchange, expect, type TargetClient, WITH_SECOND_API_KEY } from "../support/index.ts";

export function expectNotFoundStatus(exchange: Exchange): void {
  expect(exchange).toHaveStatus(404);
}

/** Whether the second key is another principal's, as far as the new object at `path` shows. */
export async function isHiddenFromSecondKey(server: TargetClient, path: string): Promise<boolean> {
  if (!server.target.keys.second || !(await server.pollUntilFound(path)).ok) return false;
  return (await server.get(path, WITH_SECOND_API_KEY)).status === 404;
}

export function buildSecondKeyRead(path: string, requirementId: string): Read {
  return { path, ...WITH_SECOND_API_KEY, verify: { [requirementId]: expectNotFoundStatus } };
}
