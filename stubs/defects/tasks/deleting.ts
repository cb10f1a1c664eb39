import {
  createStatefulPatch,
  defineDefect,
  mutateRouteErrorResponse,
  mutateSuccessResponse,
  overrideMethod,
  setField,
  setStatus,
} from "../../patches/index.ts";
import { RESPONSE_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "response-delete-answers-204",
    "tasks.delete-response",
    mutateSuccessResponse(RESPONSE_ROUTES.delete, setStatus(204)),
  ),
  defineDefect(
    "response-delete-does-nothing",
    "tasks.delete-removes",
    overrideMethod("responses", "deleteResponse", () => undefined),
  ),
  defineDefect(
    "response-delete-takes-the-session",
    "tasks.get-stored",
    overrideMethod("responses", "deleteResponse", (original, turn) => {
      for (const sessionTurn of turn.session.turns) original(sessionTurn);
    }),
  ),
  defineDefect(
    "unknown-response-delete-succeeds",
    "tasks.delete-unknown",
    mutateRouteErrorResponse(RESPONSE_ROUTES.delete, 404, setStatus(200), setField("", { deleted: true })),
  ),
  defineDefect(
    "response-delete-cancels",
    "tasks.delete-does-not-cancel",
    createStatefulPatch(({ responses }) =>
      overrideMethod("responses", "deleteResponse", (original, turn) => {
        responses.cancelResponse(turn);
        original(turn);
      }),
    ),
  ),
];
