import {
  createStatefulPatch,
  defineDefect,
  interceptRequest,
  type Routes,
  type ServerPatch,
} from "../../patches/index.ts";
import { isSecondPrincipal, OWNER_AUTHORIZATION, skipOwnershipCheck } from "../../patches/principals.ts";
import {
  ENVIRONMENT_ROUTES,
  HARNESS_ROUTES,
  MEMORY_ROUTES,
  RECORD_ROUTES,
  SESSION_ROUTES,
} from "../../patches/routes.ts";
import { storeSkillsAsBlobs } from "../../patches/skills.ts";

/** `routes` check the caller's access to the parent in the path, and then look up the subresource by its own id alone. */
function lookUpChildGlobally(routes: Routes): ServerPatch {
  return interceptRequest(routes, async ({ request, call, next, services }) => {
    const response = await next(request.clone());
    if (response.ok || !isSecondPrincipal(call)) return response;
    const [, , collection = "", parentId = ""] = call.url.pathname.split("/");
    const parent = await next(
      new Request(new URL(`/v1/${collection}/${parentId}`, call.url), { headers: call.headers }),
    );
    if (!parent.ok) return response;
    const { harnesses, environments, memories } = services;
    const store = { harnesses: harnesses.byId, environments: environments.byId }[collection] ?? memories.tree.nodes;
    for (const id of store.keys()) {
      const requestInit = { method: call.method, headers: { authorization: OWNER_AUTHORIZATION } };
      const match = await next(new Request(request.url.replace(parentId, id), requestInit));
      if (match.ok) return match;
    }
    return response;
  });
}

export default [
  defineDefect("skill-found-by-name-alone", "security.scope-harness", lookUpChildGlobally(HARNESS_ROUTES.skillFiles)),
  defineDefect(
    "environment-file-found-by-path-alone",
    "environments.scope",
    lookUpChildGlobally(ENVIRONMENT_ROUTES.readFile),
  ),
  defineDefect("build-record-unscoped", "environments.scope", skipOwnershipCheck(ENVIRONMENT_ROUTES.buildRecord)),
  defineDefect("grant-found-by-id-alone", "memories.no-grant-no-access", lookUpChildGlobally(MEMORY_ROUTES.revoke)),
  defineDefect("record-found-by-id-alone", "memories.no-grant-no-access", lookUpChildGlobally(RECORD_ROUTES.read)),
  defineDefect(
    "later-session-pages-unscoped",
    "security.scope-session",
    skipOwnershipCheck(SESSION_ROUTES.list, ({ url }) => url.searchParams.get("cursor")),
  ),
  defineDefect(
    "memory-keys-shared-by-all",
    "memories.no-grant-no-access",
    createStatefulPatch(() => {
      const ownerAuthorizations = new Map<string, string>();
      return interceptRequest(MEMORY_ROUTES.create, ({ request: original, next }) => {
        const request = new Request(original);
        const [key, authorization] = ["idempotency-key", "authorization"].map((name) => request.headers.get(name));
        if (key && authorization)
          request.headers.set("authorization", ownerAuthorizations.getOrInsert(key, authorization));
        return next(request);
      });
    }),
  ),
  defineDefect(
    "memory-children-unscoped",
    "memories.list-hides-unprivileged",
    skipOwnershipCheck(MEMORY_ROUTES.list, ({ url }) => url.searchParams.get("parent")),
  ),
  defineDefect(
    "skill-blobs-shared-by-all",
    "security.scope-harness",
    storeSkillsAsBlobs(() => ""),
  ),
];
