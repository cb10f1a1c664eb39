import {
  applyIf,
  defineVariant,
  mutateAnyResponse,
  mutateSuccessResponse,
  overrideOptions,
  patchServices,
  rejectRoute,
  replaceWithError,
  setField,
  setHeader,
  setStatus,
  stubResponse,
  updateField,
} from "../../patches/index.ts";
import { SESSION_ROUTES, SHARE_ROUTES } from "../../patches/routes.ts";
import { isShareViewRequest, newLinkPerSharePatch, shareCatchAllPatch, signShareLinks } from "../../patches/shares.ts";

/** Share links point to another origin, which rejects any request with an `Authorization` header. */
const crossOriginLinkPatches = [
  mutateSuccessResponse(
    [SHARE_ROUTES.publish, SHARE_ROUTES.read],
    updateField("url", (url) => `http://localhost:9${url}`),
  ),
  stubResponse(
    "*",
    ({ url, headers }) => url.port === "9" && headers.has("authorization"),
    replaceWithError(400, "invalid_input"),
  ),
];

export default [
  defineVariant("no-session-sharing", overrideOptions({ capabilities: { session_sharing: false } })),
  defineVariant("shared-view-on-catch-all-route", shareCatchAllPatch),
  defineVariant("new-link-each-time", newLinkPerSharePatch),
  defineVariant(
    "same-link-after-revoking",
    patchServices(({ shares }) => {
      shares.createShareLink = (session) => {
        const id = session.containerId.replace("cntr_", "share_");
        shares.links.set(id, session);
        return id;
      };
    }),
  ),
  defineVariant("share-links-signed-on-each-read", ...signShareLinks(SHARE_ROUTES.publish, SHARE_ROUTES.read)),
  defineVariant("share-links-on-another-origin", ...crossOriginLinkPatches),
  defineVariant(
    "shared-view-in-html",
    mutateSuccessResponse(
      "*",
      applyIf(
        { object: "session.shared_view" },
        setHeader("content-type", "text/html"),
        setField("", "<!doctype html><p>A session</p>"),
      ),
    ),
  ),
  defineVariant(
    "shared-view-with-harmless-keys",
    mutateSuccessResponse(
      "*",
      applyIf({ object: "session.shared_view" }, setField("token", "public"), setField("env", { LANG: "C" })),
    ),
  ),
  defineVariant(
    "dead-link-answers-410",
    mutateAnyResponse(
      "*",
      applyIf((response) => isShareViewRequest(response.call) && response.status === 404, setStatus(410)),
    ),
  ),
  defineVariant("revoke-answers-204", mutateSuccessResponse(SHARE_ROUTES.revoke, setStatus(204))),
  defineVariant("session-delete-answers-204", mutateSuccessResponse(SESSION_ROUTES.delete, setStatus(204))),
  defineVariant("no-traces-path", rejectRoute(SESSION_ROUTES.deleteTrace, 404, "reference_not_found")),
];
