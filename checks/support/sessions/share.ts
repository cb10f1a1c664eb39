import type { LagCause } from "../../../src/driver/lag-tracker.ts";
import {
  type Exchange,
  encodePath,
  type ObservedValue,
  requireSuccess,
  resolveLink,
  type TargetClient,
  throwBlocked,
} from "../index.ts";

export const DEAD_LINK_STATUSES = [404, 410];

/** A session's share, and the result of an unauthenticated GET of its link. */
interface Share {
  /** `/v1/sessions/{id}/share` */
  path: string;
  bodylessPublish: Exchange;
  /** `bodylessPublish` if it succeeded, otherwise the POST with `{"enabled": true}`. */
  publishExchange: Exchange;
  link: URL | undefined;
  view: Exchange | undefined;
}

interface OpenShare extends Share {
  link: URL;
  view: Exchange;
}

/** The first 2026-08-11 text defined no share schema. Servers based on it return a `token` that locates the view. */
export function getShareLink(share: ObservedValue, baseUrl: string): URL | undefined {
  const token = share.getField("token").string;
  const url =
    share.getField("url").string || share.getField("share_url").string || (token && encodePath`/share/${token}/turns`);
  return url ? resolveLink(url, baseUrl) : undefined;
}

export function getShareId(share: ObservedValue): string | undefined {
  return share.getField("id").string || share.getField("token").string;
}

/** Polls `link` without an API key until `predicate` is true or the poll times out. */
export function pollShareLink(
  server: TargetClient,
  link: URL,
  predicate: (view: Exchange) => boolean,
  cause?: LagCause,
): Promise<Exchange> {
  const request = { method: "GET", path: link, key: "none", followRedirects: true } as const;
  return server.pollUntil(request, predicate, cause);
}

export function pollUntilLinkDead(server: TargetClient, link: URL): Promise<Exchange> {
  return pollShareLink(server, link, (view) => DEAD_LINK_STATUSES.includes(view.status));
}

export async function publishShare(server: TargetClient, sessionId: string): Promise<Share> {
  const sharePath = encodePath`/v1/sessions/${sessionId}/share`;
  const bodylessPublish = await server.post(sharePath);
  const publishExchange = bodylessPublish.ok ? bodylessPublish : await server.post(sharePath, { enabled: true });
  const link = publishExchange.ok ? getShareLink(publishExchange, server.target.baseUrl) : undefined;
  // Without `url` the link is inferred, so its route may not exist, and a 404 fails no requirement of its own.
  const cause = publishExchange.getField("url").string ? undefined : "advisory";
  const view = link && (await pollShareLink(server, link, ({ status }) => status !== 404, cause));
  return { path: sharePath, bodylessPublish, publishExchange, link, view };
}

/** Returns `share` if its link could be opened. Otherwise blocks the check. */
export function requireOpenShare(share: Share): OpenShare {
  const { publishExchange, link, view } = share;
  requireSuccess(publishExchange, "sessions.share-publish");
  if (!link || !view || (!view.ok && !publishExchange.getField("url").string))
    return throwBlocked("sessions.share-url", publishExchange.getField("url"), "the URL of the shared view");
  return { ...share, link, view: requireSuccess(view, "sessions.share-link-opens") };
}

/** Sends a write request without an API key to `link`, or to `subpath` below it. */
export function sendShareLinkWrite(
  server: TargetClient,
  link: URL,
  method: string,
  subpath = "",
  json?: object,
): Promise<Exchange> {
  return server.send({ method, path: appendLinkPath(link, subpath), key: "none", json });
}

export function appendLinkPath(link: URL, subpath: string): URL {
  const url = new URL(link);
  if (subpath) url.pathname = url.pathname.replace(/\/$/, "") + subpath;
  return url;
}
