import { sleep } from "../../../src/common/clock.ts";
import {
  createStatefulPatch,
  defineDefect,
  interceptRequest,
  mutateErrorResponse,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  setField,
  setHeader,
} from "../../patches/index.ts";
import { HARNESS_ROUTES, SERVER_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "harness-key-ignored",
    "harnesses.idempotent-create-replay harnesses.idempotent-create-key-reused harnesses.idempotent-create-concurrent",
    mutateRequest(HARNESS_ROUTES.create, setHeader("idempotency-key", null)),
  ),
  defineDefect(
    "harness-key-compares-name-only",
    "harnesses.idempotent-create-key-reused",
    overrideMethod("idempotency", "requireSameRequest", (original, first, repeat) =>
      original({ name: first.name }, { name: repeat.name }),
    ),
  ),
  defineDefect(
    "harness-key-reuse-generic-code",
    "harnesses.idempotent-create-key-reused",
    mutateErrorResponse("idempotency_key_reused", setField("error.code", "conflict")),
  ),
  defineDefect(
    "harness-key-outlives-harness",
    "harnesses.idempotent-create-after-delete",
    overrideMethod("idempotency", "isHarnessKeyActive", () => true),
  ),
  defineDefect(
    "harness-key-filed-late",
    "harnesses.idempotent-create-concurrent",
    createStatefulPatch(() => {
      const pendingKeys = new Set<string>();
      return interceptRequest(HARNESS_ROUTES.create, async ({ request, next, clock }) => {
        const key = request.headers.get("idempotency-key") ?? "";
        if (pendingKeys.has(key)) request.headers.delete("idempotency-key");
        pendingKeys.add(key);
        await sleep(clock, 50, request.signal);
        return next(request).finally(() => pendingKeys.delete(key));
      });
    }),
  ),
  defineDefect(
    "harness-key-honoured-unannounced",
    "harnesses.idempotency-key-ignored",
    mutateSuccessResponse(SERVER_ROUTES.discovery, setField("capabilities.harness_idempotency", false)),
  ),
  defineDefect(
    "harness-key-ignores-nested-fields",
    "harnesses.idempotent-create-key-reused",
    overrideMethod("idempotency", "requireSameRequest", (original, first, repeat) =>
      original(
        { text: JSON.stringify(first, Object.keys(first).sort()) },
        { text: JSON.stringify(repeat, Object.keys(repeat).sort()) },
      ),
    ),
  ),
];
