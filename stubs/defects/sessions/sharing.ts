import { sleep } from "../../../src/common/clock.ts";
import {
  applyIf,
  createStatefulPatch,
  defineDefect,
  deleteField,
  interceptRequest,
  type MiddlewareContext,
  mutateAnyResponse,
  mutateSuccessResponse,
  overrideMethod,
  patchServices,
  rejectRoute,
  renameField,
  replaceWithError,
  type ServerPatch,
  setField,
  setStatus,
  stubResponse,
} from "../../patches/index.ts";
import { OWNER_AUTHORIZATION } from "../../patches/principals.ts";
import { SESSION_ROUTES, SHARE_ROUTES } from "../../patches/routes.ts";
import { isShareViewRequest, newLinkPerSharePatch, shareCatchAllPatch, signShareLinks } from "../../patches/shares.ts";
import { DEFAULT_API_KEY } from "../../server/options.ts";
import type { Session } from "../../server/sessions/types.ts";

type ShareWriteAction = (context: MiddlewareContext, sessionId: string) => unknown;

/** Executes `method` on `subpath` of a share link as the session's owner, and then returns `respond`'s response. */
function interceptShareWrite(
  method: string,
  subpath: string,
  action: ShareWriteAction,
  respond: (context: MiddlewareContext, result: unknown) => Response | Promise<Response>,
): ServerPatch {
  return interceptRequest("*", async (context) => {
    const [, id = "", rest] = /^\/share\/(\w+)(.*)/.exec(context.call.url.pathname) ?? [];
    const session = context.services.shares.links.get(id);
    if (!session || rest !== subpath || context.call.method !== method) return context.next(context.request);
    return respond(context, await action(context, session.id));
  });
}

function acceptShareWrites(method: string, subpath: string, action: ShareWriteAction): ServerPatch {
  return interceptShareWrite(method, subpath, action, (_, result) =>
    result instanceof Response ? result : Response.json({}),
  );
}

/** Executes a POST, and then returns the normal rejection. */
function executeShareWriteAsOwner(subpath: string, action: ShareWriteAction): ServerPatch {
  return interceptShareWrite("POST", subpath, action, ({ next, request }) => next(request));
}

function continueSession(context: MiddlewareContext): Promise<Response> {
  return postAsOwner(context, "/v1/responses");
}

function cancelSession(context: MiddlewareContext, sessionId: string): Promise<Response> {
  return postAsOwner(context, `/v1/sessions/${sessionId}/cancel`);
}

function postAsOwner({ call, next }: MiddlewareContext, path: string): Promise<Response> {
  const headers = { authorization: OWNER_AUTHORIZATION, "content-type": "application/json" };
  return next(new Request(new URL(path, call.url), { method: "POST", headers, body: JSON.stringify(call.body) }));
}

function storeUpload({ call, services }: MiddlewareContext, sessionId: string): void {
  const [session, name] = [
    services.sessions.byId.get(sessionId),
    /filename="(.+?)"/.exec(String(Buffer.from(call.body.buffer ?? "")))?.[1],
  ];
  if (session && name) services.workspace.putFile(session, name, call.body, true);
}

function keepLinksAfterDelete(predicate: (session: Session) => unknown): ServerPatch {
  return createStatefulPatch(({ shares }) =>
    overrideMethod("sessions", "deleteSession", (original, session) => {
      const ids = predicate(session) ? shares.listShareIds(session) : [];
      original(session);
      for (const id of ids) shares.links.set(id, session);
    }),
  );
}

const addConfigToSharedView = (config: object): ServerPatch =>
  mutateSuccessResponse("*", applyIf({ object: "session.shared_view" }, setField("config", config)));

export default [
  defineDefect(
    "sharing-claimed-not-served",
    "sessions.share-publish",
    rejectRoute(SHARE_ROUTES.publish, 501, "not_implemented"),
  ),
  defineDefect(
    "share-needs-a-body",
    "sessions.share-bodyless-post",
    stubResponse(SHARE_ROUTES.publish, ({ body }) => !body?.enabled, replaceWithError(422, "invalid_input")),
  ),
  defineDefect(
    "share-without-id",
    "sessions.share-id",
    mutateSuccessResponse([SHARE_ROUTES.publish, SHARE_ROUTES.read], renameField("id", "token")),
  ),
  defineDefect(
    "share-read-back-without-id",
    "sessions.share-id",
    mutateSuccessResponse(SHARE_ROUTES.read, deleteField("id")),
  ),
  defineDefect(
    "share-without-url",
    "sessions.share-url",
    mutateSuccessResponse([SHARE_ROUTES.publish, SHARE_ROUTES.read], deleteField("url")),
  ),
  defineDefect(
    "share-read-back-without-url",
    "sessions.share-url",
    mutateSuccessResponse(SHARE_ROUTES.read, deleteField("url")),
  ),
  defineDefect(
    "share-wrong-object",
    "sessions.share-object-type",
    mutateSuccessResponse(SHARE_ROUTES.publish, setField("object", "share")),
  ),
  defineDefect("share-read-back-unsigned", "sessions.share-read-back", ...signShareLinks(SHARE_ROUTES.publish)),
  defineDefect(
    "share-read-back-not-served",
    "sessions.share-read-back",
    rejectRoute(SHARE_ROUTES.read, 404, "not_found"),
  ),
  defineDefect(
    "share-read-back-mints",
    "sessions.share-read-back",
    patchServices(({ shares }) => {
      shares.requireCurrentShareId = shares.createShareLink;
    }),
  ),
  defineDefect(
    "unknown-session-shared",
    "sessions.share-unknown-session",
    mutateAnyResponse(
      SHARE_ROUTES.revoke,
      applyIf(({ body }) => body.error, setStatus(200), setField("", {})),
    ),
  ),
  defineDefect(
    "share-link-needs-key",
    "sessions.share-link-opens",
    stubResponse("*", isShareViewRequest, replaceWithError(401, "missing_credential")),
  ),
  defineDefect(
    "share-id-accepted-as-key",
    "sessions.share-id-not-credential",
    overrideMethod("auth", "findPrincipal", (original, token) =>
      token.startsWith("share_") ? "first" : original(token),
    ),
  ),
  defineDefect(
    "link-takes-tasks",
    "sessions.share-no-continue",
    acceptShareWrites("POST", "/responses", continueSession),
  ),
  defineDefect("link-takes-edits", "sessions.share-no-continue", acceptShareWrites("PATCH", "", continueSession)),
  defineDefect("link-takes-cancel", "sessions.share-no-cancel", acceptShareWrites("POST", "/cancel", cancelSession)),
  defineDefect("link-takes-uploads", "sessions.share-no-upload", acceptShareWrites("POST", "/files", storeUpload)),
  defineDefect(
    "link-takes-delete",
    "sessions.share-no-continue",
    acceptShareWrites("DELETE", "", ({ services }, id) => {
      for (const [shareId, session] of services.shares.links)
        if (session.id === id) services.shares.links.delete(shareId);
    }),
  ),
  defineDefect("link-ignores-writes", "sessions.share-write-rejected", shareCatchAllPatch),
  defineDefect(
    "link-continues-before-refusing",
    "sessions.share-no-continue",
    executeShareWriteAsOwner("/responses", continueSession),
  ),
  defineDefect(
    "link-cancels-before-refusing",
    "sessions.share-no-cancel",
    executeShareWriteAsOwner("/cancel", cancelSession),
  ),
  defineDefect(
    "link-stores-before-refusing",
    "sessions.share-no-upload",
    executeShareWriteAsOwner("/files", storeUpload),
  ),
  defineDefect(
    "view-shows-api-key",
    "sessions.share-no-credentials",
    addConfigToSharedView({ created_with: DEFAULT_API_KEY }),
  ),
  defineDefect(
    "view-shows-provider-key",
    "sessions.share-no-credentials",
    addConfigToSharedView({ api_key: `sk-${"0".repeat(32)}` }),
  ),
  defineDefect(
    "view-shows-harness-config",
    "sessions.share-no-credentials",
    overrideMethod("shares", "serializePublicView", (original, session) => ({
      ...original(session),
      harness: session.harness.config,
    })),
  ),
  defineDefect(
    "revoke-not-served",
    "sessions.share-revoke",
    rejectRoute(SHARE_ROUTES.revoke, 405, "method_not_allowed"),
  ),
  defineDefect(
    "revoke-has-no-effect",
    "sessions.share-revoked-link-dead",
    stubResponse(SHARE_ROUTES.revoke, () => true),
  ),
  defineDefect(
    "revoke-ends-newest-link-only",
    "sessions.share-revoke-all-links",
    newLinkPerSharePatch,
    patchServices(({ shares }) => {
      shares.revokeShares = (session) => void shares.links.delete(shares.listShareIds(session).at(-1) ?? "");
    }),
  ),
  defineDefect(
    "republishing-revives-links",
    "sessions.share-revoked-link-dead",
    createStatefulPatch(({ shares }) => {
      const publishedSessions = new Map<string, Session>();
      return overrideMethod("shares", "publishSession", (original, session) => {
        const id = original(session);
        publishedSessions.set(id, session);
        for (const [shareId, sharedSession] of publishedSessions)
          if (sharedSession === session) shares.links.set(shareId, session);
        return id;
      });
    }),
  ),
  defineDefect(
    "link-outlives-session",
    "sessions.share-dies-with-session",
    keepLinksAfterDelete(() => true),
  ),
  defineDefect(
    "link-outlives-busy-session",
    "sessions.share-dies-with-session",
    keepLinksAfterDelete((session) => session.running),
  ),
  defineDefect(
    "shared-session-turns-public",
    "security.every-endpoint-authenticated",
    interceptRequest(SESSION_ROUTES.turns, ({ request, call, next, services }) => {
      const isShared = services.shares.links.values().some(({ id }) => call.url.pathname.includes(id));
      if (isShared && !call.headers.has("authorization")) request.headers.set("authorization", OWNER_AUTHORIZATION);
      return next(request);
    }),
  ),
  defineDefect(
    "concurrent-publishes-leave-a-link",
    "sessions.share-revoke-all-links",
    interceptRequest(SHARE_ROUTES.publish, async ({ request, call, next, services: { shares, sessions }, clock }) => {
      const session = sessions.byId.get(call.url.pathname.split("/")[3] ?? "");
      const hadLink = !session || shares.listShareIds(session).length > 0;
      await sleep(clock, 50, request.signal);
      const isDuplicate = !hadLink && shares.listShareIds(session).length > 0;
      const response = await next(request);
      return isDuplicate && response.ok
        ? Response.json(shares.serializeShare(shares.createShareLink(session)), response)
        : response;
    }),
    interceptRequest(SHARE_ROUTES.revoke, async ({ request, next, services: { shares } }) => {
      const linksBefore = [...shares.links];
      const response = await next(request);
      const [, ...duplicates] = linksBefore.filter(([id]) => !shares.links.has(id));
      for (const [id, session] of duplicates) shares.links.set(id, session);
      return response;
    }),
  ),
];
