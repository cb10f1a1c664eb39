import { Hono } from "hono";
import type { Env } from "../http/context.ts";

/** The routes that need no credential. */
export const publicRoutes = new Hono<Env>()
  .get("/v1/uhp", (c) => c.json(c.env.services.discovery.buildDiscoveryDocument(c.var.version)))
  .get("/share/:id", (c) => {
    const { shares } = c.env.services;
    // A cached copy would outlive the link.
    return c.json(shares.serializePublicView(shares.getSharedSession(c.req.param("id"))), 200, {
      "Cache-Control": "no-store",
    });
  });
