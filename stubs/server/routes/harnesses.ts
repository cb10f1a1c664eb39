import { type Context, Hono } from "hono";
import type { Harness } from "../harnesses/types.ts";
import { type Env, parseJsonObject, readBytes, readJson, requireCapability } from "../http/context.ts";

const requireHarnessManagement = requireCapability("harness_management");

/** The harness that the path names. */
export function getPathHarness(c: Context<Env, "/harnesses/:id">): Harness {
  return c.env.services.harnesses.getHarness(c.var.caller, c.req.param("id"));
}

function sendHarness(c: Context<Env>, harness: Harness): Response {
  const { harnesses, etags } = c.env.services;
  if (etags.supportsEtags(c.var.caller)) c.header("ETag", etags.computeEtag(harness));
  return c.json(harnesses.serializeHarness(harness, c.var.caller));
}

export const harnessRoutes = new Hono<Env>()
  .get("/models", (c) => c.json(c.env.services.models.serializeCatalogue()))
  .get("/harnesses", (c) => {
    const { harnesses } = c.env.services;
    return c.json({
      harnesses: harnesses
        .listHarnesses(c.var.caller)
        .map((harness) => harnesses.serializeHarness(harness, c.var.caller)),
    });
  })
  .get("/harnesses/:id", (c) => sendHarness(c, getPathHarness(c)))
  .get("/harnesses/:id/models", (c) => c.json(c.env.services.models.serializeHarnessModels(getPathHarness(c))))
  .get("/harnesses/:id/skills/:name/files", (c) =>
    c.json({ files: c.env.services.skills.getSkillFiles(getPathHarness(c), c.req.param("name")) }),
  )
  .post("/harnesses", requireHarnessManagement, async (c) => {
    const body = await readJson(c);
    return sendHarness(
      c,
      c.env.services.idempotency.createHarness(c.var.caller, body, c.req.header("Idempotency-Key")),
    );
  })
  .put("/harnesses/:id", requireHarnessManagement, async (c) => {
    const { harnesses, etags } = c.env.services;
    const { caller } = c.var;
    // The body is read first and validated last, so that no other write runs between the If-Match check and this one.
    const bytes = await readBytes(c);
    const harness = harnesses.getMutableHarness(caller, c.req.param("id"));
    etags.requireMatchingEtag(caller, harness, c.req.header("If-Match"));
    harnesses.updateHarness(caller, harness, parseJsonObject(bytes));
    return sendHarness(c, harness);
  })
  .delete("/harnesses/:id", requireHarnessManagement, (c) => {
    const { harnesses, retirement } = c.env.services;
    return c.json(retirement.deleteHarness(c.var.caller, harnesses.getMutableHarness(c.var.caller, c.req.param("id"))));
  })
  // The protocol asks for a way to restore, and leaves its form to the server.
  .post("/harnesses/:id/restore", requireCapability("harness_retirement"), (c) =>
    sendHarness(c, c.env.services.retirement.restoreHarness(c.var.caller, c.req.param("id"))),
  );
