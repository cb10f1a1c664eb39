import { throwBlocked } from "../assert/skip-signals.ts";
import type { Exchange } from "../traffic/exchange.ts";
import type { TargetClient } from "./target-client.ts";

/** Throws `Blocked` for `requirementId` if the server returned an existing object for the create request. */
export function requireNewObject({ ownership, target }: TargetClient, created: Exchange, requirementId: string): void {
  const entry = ownership.findCreatedBy(created.request);
  if (!entry || !ownership.isForeign(entry)) return;
  const name = created.getField("name");
  if (name.string && !name.string.toLowerCase().includes(target.runTag))
    throwBlocked(requirementId, name, "the name that was sent");
  throwBlocked(requirementId, created.getField("id"), "the id of a new object");
}
