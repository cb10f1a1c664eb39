import { Hono } from "hono";
import { type Env, readJson, requireCapability } from "../http/context.ts";

const STREAM_HEADERS = { "Content-Type": "text/event-stream", "Cache-Control": "no-cache", "X-Accel-Buffering": "no" };

export const responseRoutes = new Hono<Env>()
  .post("/responses", async (c) => {
    const { idempotency, tasks, events, responses } = c.env.services;
    const body = await readJson(c);
    const { task, isRepeat } = idempotency.startTask(c.var.caller, body, c.req.header("Idempotency-Key"));
    if (body.stream === true) return new Response(events.createStream(task), { headers: STREAM_HEADERS });
    // An idempotent retry must return the first request's final result, never a partial one.
    if (isRepeat || !task.request.background) await tasks.waitForTask(task);
    return c.json(responses.serializeResponse(task.turn));
  })
  .get("/responses/:id", (c) => {
    const { responses } = c.env.services;
    return c.json(responses.serializeResponse(responses.getReadableTurn(c.var.caller, c.req.param("id"))));
  })
  .get("/responses/:id/input_items", (c) => {
    const { responses } = c.env.services;
    return c.json({
      object: "list",
      data: responses.getInputItems(responses.getReadableTurn(c.var.caller, c.req.param("id"))),
    });
  })
  .post("/responses/:id/cancel", requireCapability("cancellation"), (c) => {
    const { responses } = c.env.services;
    const turn = responses.getTurn(c.var.caller, c.req.param("id"));
    responses.cancelResponse(turn);
    return c.json(responses.serializeResponse(turn));
  })
  .delete("/responses/:id", (c) => {
    const { responses } = c.env.services;
    const turn = responses.getTurn(c.var.caller, c.req.param("id"));
    responses.deleteResponse(turn);
    return c.json({ id: turn.id, deleted: true });
  });
