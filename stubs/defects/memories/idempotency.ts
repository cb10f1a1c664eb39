import { defineDefect, mutateRequest, overrideOptions, type ServerPatch } from "../../patches/index.ts";
import { RECORD_ROUTES } from "../../patches/routes.ts";

function ignoreIdempotencyKey(route: string): ServerPatch {
  return mutateRequest(route, ({ headers }) => headers.delete("idempotency-key"));
}

export default [
  defineDefect(
    "revision-ignores-idempotency-key",
    "memories.idempotency-key",
    ignoreIdempotencyKey(RECORD_ROUTES.revise),
  ),
  defineDefect(
    "remember-ignores-idempotency-key",
    "memories.idempotency-key-always",
    overrideOptions({ capabilities: { idempotency: false } }),
    ignoreIdempotencyKey(RECORD_ROUTES.remember),
  ),
];
