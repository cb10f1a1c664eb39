import {
  applyIf,
  defineDefect,
  deleteField,
  filterList,
  interceptRequest,
  isBlocking,
  type Json,
  mutateResponseObject,
  mutateSuccessResponse,
  overrideMethod,
  setField,
  sliceField,
  updateField,
} from "../../patches/index.ts";
import { delayStoring } from "../../patches/races.ts";
import { RESPONSE_ROUTES, SESSION_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "streamed-response-stored-late",
    "streaming.stored-before-terminal",
    delayStoring(({ request, turn }) => request.stream && turn.status === "completed"),
  ),
  defineDefect("blocking-response-stored-late", "tasks.get-stored-immediately", delayStoring(isBlocking)),
  defineDefect(
    "stored-continuation-lacks-previous-id",
    "tasks.get-stored",
    mutateSuccessResponse(RESPONSE_ROUTES.read, setField("previous_response_id", null)),
  ),
  defineDefect(
    "stored-incomplete-response-lacks-usage",
    "streaming.paths-agree",
    mutateSuccessResponse(RESPONSE_ROUTES.read, applyIf({ status: "incomplete" }, setField("usage", null))),
  ),
  defineDefect(
    "stored-response-shows-latest-turn",
    "tasks.get-stored",
    interceptRequest(RESPONSE_ROUTES.read, async ({ request, next, services: { responses } }) => {
      const response = await next(request);
      const body: Json = await response.clone().json();
      const latestTurn = responses.byId.get(body.id)?.session.turns.at(-1);
      const isOverwritten = body.status === "completed" && latestTurn?.status === "completed";
      return isOverwritten ? Response.json({ ...body, output: latestTurn.output }, response) : response;
    }),
  ),
  defineDefect(
    "input-items-escape-html",
    "tasks.input-items",
    mutateSuccessResponse(
      RESPONSE_ROUTES.inputItems,
      updateField("data.*.content.*.text", (text) => text.replaceAll("<", "&lt;")),
    ),
  ),
  defineDefect(
    "turns-omit-incomplete-tasks",
    "sessions.turns",
    mutateSuccessResponse(
      SESSION_ROUTES.turns,
      filterList("turns", ({ status }) => status !== "incomplete"),
    ),
  ),
  defineDefect(
    "turn-message-cut-short",
    "sessions.turn-user",
    mutateSuccessResponse(SESSION_ROUTES.turns, sliceField("turns.*.user", 0, 500)),
  ),
  defineDefect(
    "streamed-input-tokens-zero",
    "tasks.response-usage-no-zero-count",
    overrideMethod("runner", "computeUsage", (original, task) => {
      const usage = original(task);
      return usage && task.request.stream ? { ...usage, input_tokens: 0, total_tokens: usage.output_tokens } : usage;
    }),
  ),
  defineDefect(
    "total-tokens-omit-output",
    "tasks.response-usage-consistent",
    overrideMethod("runner", "computeUsage", (original, task) => {
      const usage = original(task);
      return usage && { ...usage, total_tokens: usage.input_tokens };
    }),
  ),
  defineDefect(
    "calls-share-call-id",
    "tasks.item-function-call-output",
    mutateResponseObject(updateField("output.*.call_id", () => "call_0")),
  ),
  defineDefect(
    "stored-response-lacks-citations",
    "tasks.get-stored",
    mutateSuccessResponse(RESPONSE_ROUTES.read, deleteField("output.*.content.*.annotations")),
  ),
];
