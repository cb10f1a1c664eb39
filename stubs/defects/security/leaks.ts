import { createStatefulPatch, defineDefect, overrideMethod } from "../../patches/index.ts";

const unscopedIdempotencyKeysPatch = overrideMethod("idempotency", "buildCacheKey", (_, __, key) => key);

export default [
  defineDefect(
    "task-keys-shared-by-all",
    "architecture.scope-to-creator",
    unscopedIdempotencyKeysPatch,
    createStatefulPatch(({ idempotency }) =>
      overrideMethod("idempotency", "startTask", (original, caller, body, key) => {
        const originalTask = key ? idempotency.findEntry("task", caller, key)?.resource : undefined;
        return original(originalTask?.caller ?? caller, body, key);
      }),
    ),
  ),
  defineDefect("harness-keys-shared-by-all", "harnesses.idempotent-create-scoped", unscopedIdempotencyKeysPatch),
  defineDefect(
    "shared-view-lists-recent-sessions",
    "sessions.share-no-foreign-data",
    createStatefulPatch(({ sessions }) =>
      overrideMethod("shares", "serializePublicView", (original, session) => ({
        ...original(session),
        recent: [...sessions.byId.values()].map((otherSession) => sessions.serializeSession(otherSession)),
      })),
    ),
  ),
];
