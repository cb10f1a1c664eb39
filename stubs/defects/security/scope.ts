import { defineDefect, interceptRequest, overrideMethod, type Routes, type ServerPatch } from "../../patches/index.ts";
import { isSecondPrincipal, OWNER_AUTHORIZATION, skipOwnershipCheck } from "../../patches/principals.ts";
import {
  ENVIRONMENT_ROUTES,
  FILE_ROUTES,
  HARNESS_ROUTES,
  MEMORY_ROUTES,
  RECORD_ROUTES,
  RESPONSE_ROUTES,
  SESSION_ROUTES,
  SHARE_ROUTES,
} from "../../patches/routes.ts";
import { ApiError } from "../../server/errors.ts";

const EVERY_OPERATION_REQUIREMENT = "security.scope-every-operation";
const OUT_OF_SCOPE_404_REQUIREMENT = "architecture.out-of-scope-404";

/** `routes` perform the operation first, and check ownership afterwards. */
function checkOwnershipAfterAction(routes: Routes): ServerPatch {
  return interceptRequest(routes, async ({ request, call, next }) => {
    const response = await next(request.clone());
    if (!isSecondPrincipal(call) || response.ok) return response;
    const ownerRequest = new Request(request);
    ownerRequest.headers.set("authorization", OWNER_AUTHORIZATION);
    await next(ownerRequest);
    return response;
  });
}

function exposeToAllPrincipals(kind: string): ServerPatch {
  return overrideMethod(
    "scope",
    "isVisibleTo",
    (original, caller, object, requestedKind) => requestedKind === kind || original(caller, object, requestedKind),
  );
}

function rejectForeignResourceWith(kind: string, status: number, code: string, message: string): ServerPatch {
  return overrideMethod("scope", "requireVisible", (original, caller, object, requestedKind, param) => {
    if (requestedKind === kind && object?.owner && object.owner !== caller.principal)
      throw new ApiError(status, code, message);
    return original(caller, object, requestedKind, param);
  });
}

export default [
  defineDefect("response-read-unscoped", "security.scope-response", skipOwnershipCheck(RESPONSE_ROUTES.read)),
  defineDefect("input-items-unscoped", "security.scope-response", skipOwnershipCheck(RESPONSE_ROUTES.inputItems)),
  defineDefect("responses-shared-by-all", "security.scope-response", exposeToAllPrincipals("response")),
  defineDefect(
    "response-delete-unscoped",
    `architecture.cross-principal-delete ${EVERY_OPERATION_REQUIREMENT}`,
    skipOwnershipCheck(RESPONSE_ROUTES.delete),
  ),
  defineDefect(
    "response-delete-scoped-too-late",
    "architecture.cross-principal-delete",
    checkOwnershipAfterAction(RESPONSE_ROUTES.delete),
  ),
  defineDefect(
    "response-cancel-unscoped",
    "architecture.cross-principal-cancel",
    skipOwnershipCheck(RESPONSE_ROUTES.cancel),
  ),
  defineDefect(
    "session-cancel-scoped-too-late",
    "architecture.cross-principal-cancel",
    checkOwnershipAfterAction(SESSION_ROUTES.cancel),
  ),
  defineDefect(
    "continuation-unscoped",
    "architecture.cross-principal-continue",
    skipOwnershipCheck(RESPONSE_ROUTES.create, ({ body }) => body?.previous_response_id),
  ),
  defineDefect(
    "branching-unscoped",
    "architecture.cross-principal-continue",
    skipOwnershipCheck(RESPONSE_ROUTES.create, ({ body }) => body?.branch),
  ),

  defineDefect(
    "session-list-unscoped",
    "security.scope-session architecture.scope-to-creator",
    skipOwnershipCheck(SESSION_ROUTES.list),
  ),
  defineDefect("turns-unscoped", "security.scope-session", skipOwnershipCheck(SESSION_ROUTES.turns)),
  defineDefect("sessions-shared-by-all", "security.scope-session", exposeToAllPrincipals("session")),
  defineDefect(
    "trace-delete-unscoped",
    "architecture.cross-principal-delete",
    skipOwnershipCheck(SESSION_ROUTES.deleteTrace),
  ),
  defineDefect("share-publish-unscoped", EVERY_OPERATION_REQUIREMENT, skipOwnershipCheck(SHARE_ROUTES.publish)),
  defineDefect(
    "share-revoke-scoped-too-late",
    EVERY_OPERATION_REQUIREMENT,
    checkOwnershipAfterAction(SHARE_ROUTES.revoke),
  ),

  defineDefect("download-unscoped", "files.foreign-artifact-404", skipOwnershipCheck(FILE_ROUTES.content)),
  defineDefect("archive-unscoped", "files.foreign-artifact-404", skipOwnershipCheck(FILE_ROUTES.archive)),
  defineDefect(
    "files-shared-by-all",
    "files.foreign-upload-404 files.foreign-artifact-404",
    exposeToAllPrincipals("file"),
  ),

  defineDefect("harness-list-unscoped", "harnesses.list-scoped", skipOwnershipCheck(HARNESS_ROUTES.list)),
  defineDefect("skill-files-unscoped", "security.scope-harness", skipOwnershipCheck(HARNESS_ROUTES.skillFiles)),
  defineDefect("plugin-files-unscoped", "security.scope-harness", skipOwnershipCheck(HARNESS_ROUTES.pluginFiles)),
  defineDefect(
    "harness-update-scoped-too-late",
    EVERY_OPERATION_REQUIREMENT,
    checkOwnershipAfterAction(HARNESS_ROUTES.update),
  ),
  defineDefect(
    "harnesses-shared-by-all",
    "security.scope-harness tasks.foreign-harness",
    exposeToAllPrincipals("harness"),
  ),

  defineDefect("environment-file-unscoped", "environments.scope", skipOwnershipCheck(ENVIRONMENT_ROUTES.readFile)),
  defineDefect(
    "environment-write-scoped-too-late",
    "environments.scope",
    checkOwnershipAfterAction(ENVIRONMENT_ROUTES.writeFile),
  ),
  defineDefect(
    "environments-shared-by-all",
    "environments.scope environments.task-foreign-environment environments.harness-foreign-environment",
    exposeToAllPrincipals("environment"),
  ),

  defineDefect("memory-history-unscoped", "memories.no-grant-no-access", skipOwnershipCheck(RECORD_ROUTES.history)),
  defineDefect(
    "memory-revoke-scoped-too-late",
    "memories.no-grant-no-access",
    checkOwnershipAfterAction(MEMORY_ROUTES.revoke),
  ),
  defineDefect("memory-list-unscoped", "memories.list-hides-unprivileged", skipOwnershipCheck(MEMORY_ROUTES.list)),

  defineDefect(
    "foreign-harness-forbidden",
    OUT_OF_SCOPE_404_REQUIREMENT,
    rejectForeignResourceWith("harness", 403, "insufficient_scope", "Not yours."),
  ),
  defineDefect(
    "foreign-session-other-code",
    OUT_OF_SCOPE_404_REQUIREMENT,
    rejectForeignResourceWith("session", 404, "session_expired", "It is gone."),
  ),
  defineDefect(
    "foreign-response-other-message",
    OUT_OF_SCOPE_404_REQUIREMENT,
    rejectForeignResourceWith("response", 404, "response_not_found", "Not yours."),
  ),
  defineDefect(
    "filtered-session-list-unscoped",
    "security.scope-session",
    skipOwnershipCheck(SESSION_ROUTES.list, ({ url }) => url.searchParams.get("harness")),
  ),
];
