import { type Context, Hono } from "hono";
import { z } from "zod";
import { type Env, readJson, requireCapability } from "../http/context.ts";
import { parseInput } from "../json.ts";
import type { Session } from "../sessions/types.ts";

const ShareBody = z.object({ enabled: z.boolean().default(true) });

const requireSessionListing = requireCapability("session_listing");
const requireSessionSharing = requireCapability("session_sharing");

/** The session that the path names. */
export function getPathSession(c: Context<Env, "/sessions/:id">): Session {
  return c.env.services.sessions.getSession(c.var.caller, c.req.param("id"));
}

/** Idempotent. If the session has no link, the response describes one that is created and immediately revoked. */
function revokeShare(c: Context<Env>, session: Session): Response {
  const { shares } = c.env.services;
  const id = shares.listShareIds(session).at(-1) ?? shares.createShareLink(session);
  shares.revokeShares(session);
  return c.json(shares.serializeShare(id));
}

export const sessionRoutes = new Hono<Env>()
  .get("/sessions", requireSessionListing, (c) => {
    const { listing, sessions } = c.env.services;
    const page = listing.getPage(c.var.caller, listing.parseQuery(c.req.query()));
    return c.json({
      sessions: page.sessions.map((session) => sessions.serializeSession(session)),
      next_cursor: page.nextCursor,
    });
  })
  .get("/sessions/:id", requireSessionListing, (c) =>
    c.json(c.env.services.sessions.serializeSession(getPathSession(c))),
  )
  .get("/sessions/:id/turns", requireSessionListing, (c) =>
    c.json({ turns: c.env.services.turns.listTurns(getPathSession(c)) }),
  )
  .post("/sessions/:id/cancel", requireCapability("cancellation"), (c) => {
    const { sessions } = c.env.services;
    const session = getPathSession(c);
    sessions.cancelRunningTask(session);
    return c.json({ id: session.id, status: sessions.getStatus(session) });
  })
  .on("DELETE", ["/sessions/:id", "/traces/:id"], (c) => {
    const session = getPathSession(c);
    c.env.services.sessions.deleteSession(session);
    return c.json({ id: session.id, deleted: true });
  })
  .post("/sessions/:id/share", requireSessionSharing, async (c) => {
    const { shares } = c.env.services;
    const { enabled } = parseInput(ShareBody, await readJson(c, {}));
    const session = getPathSession(c);
    return enabled ? c.json(shares.serializeShare(shares.publishSession(session))) : revokeShare(c, session);
  })
  .get("/sessions/:id/share", requireSessionSharing, (c) => {
    const { shares } = c.env.services;
    return c.json(shares.serializeShare(shares.requireCurrentShareId(getPathSession(c))));
  })
  .delete("/sessions/:id/share", requireSessionSharing, (c) => revokeShare(c, getPathSession(c)));
