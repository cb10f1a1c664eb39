import {
  createStatefulPatch,
  defineVariant,
  interceptRequest,
  type Json,
  mutateErrorResponse,
  overrideMethod,
  type ServerPatch,
  setField,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

function delayCancellation(delayMs: number): ServerPatch {
  return createStatefulPatch((_, clock) =>
    overrideMethod("tasks", "cancelTask", (original, task) => void clock.schedule(delayMs, () => original(task))),
  );
}

export default [
  defineVariant("cancel-lands-late", delayCancellation(4_000)),
  defineVariant(
    "cancel-takes-two-minutes",
    delayCancellation(120_000),
    overrideMethod("pace", "getSlowReplyMs", () => 200_000),
  ),
  defineVariant(
    "task-finishes-as-the-cancel-lands",
    delayCancellation(4_000),
    overrideMethod("pace", "getSlowReplyMs", () => 3_000),
  ),
  defineVariant(
    "cancelled-output-stored-late",
    interceptRequest([RESPONSE_ROUTES.read, RESPONSE_ROUTES.cancel], async ({ request, next, services, clock }) => {
      const response = await next(request);
      const body: Json = await response.clone().json();
      const storedAt = ((services.responses.byId.get(body.id)?.completedAt ?? 0) + 3) * 1000;
      const isOutputPending = body.status === "cancelled" && clock.now() < storedAt;
      return isOutputPending ? new Response(JSON.stringify({ ...body, output: [] }), response) : response;
    }),
  ),
  defineVariant(
    "busy-session-gives-an-estimate",
    mutateErrorResponse("session_busy", setField("error.detail", { retry_after_ms: 1500 })),
  ),
];
