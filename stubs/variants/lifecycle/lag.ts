/** Eventually consistent servers. The specification sets no deadline for any of these reads. */

import {
  applyIf,
  createStatefulPatch,
  defineVariant,
  interceptRequest,
  type Json,
  mutateSuccessResponse,
  overrideMethod,
  type ServerPatch,
  type ServerPatchSet,
  setField,
} from "../../patches/index.ts";
import {
  ENVIRONMENT_ROUTES,
  HARNESS_ROUTES,
  MEMORY_ROUTES,
  RECORD_ROUTES,
  RESPONSE_ROUTES,
  SESSION_ROUTES,
} from "../../patches/routes.ts";
import type { SessionFile } from "../../server/sessions/types.ts";

const LISTING_ROUTES = [
  HARNESS_ROUTES.list,
  SESSION_ROUTES.list,
  ENVIRONMENT_ROUTES.list,
  ENVIRONMENT_ROUTES.harnesses,
  MEMORY_ROUTES.list,
  MEMORY_ROUTES.grants,
  RECORD_ROUTES.list,
];
const SEARCH_ROUTES = [MEMORY_ROUTES.recall, MEMORY_ROUTES.graph];
const OBJECT_ROUTES = [
  HARNESS_ROUTES.read,
  RESPONSE_ROUTES.read,
  RESPONSE_ROUTES.inputItems,
  SESSION_ROUTES.read,
  SESSION_ROUTES.turns,
  ENVIRONMENT_ROUTES.read,
  MEMORY_ROUTES.read,
  RECORD_ROUTES.read,
];
const UPDATED_ROUTES = [HARNESS_ROUTES.read, ENVIRONMENT_ROUTES.read, MEMORY_ROUTES.read, RECORD_ROUTES.read];
const COLLECTION_FIELDS = ["harnesses", "sessions", "environments", "data", "results", "nodes"];

/** Records when each id was first returned by a POST, and passes `build` a test for ids younger than `lagMs`. */
function trackRecentIds(lagMs: number, build: (isRecent: (id: string) => boolean) => ServerPatch): ServerPatch {
  return createStatefulPatch(() => {
    const createdAt = new Map<string, number>();
    let getTime = (): number => 0;
    const recordIds = interceptRequest("*", async ({ request, call, next, clock }) => {
      getTime = () => clock.now();
      const response = await next(request);
      const isJson = response.headers.get("content-type")?.startsWith("application/json");
      if (call.method !== "POST" || !response.ok || !isJson) return response;
      const body: Json = await response.clone().json();
      for (const id of [body.id, body.metadata?.session_id]) if (id) createdAt.getOrInsert(id, clock.now());
      return response;
    });
    return [recordIds, build((id) => getTime() < (createdAt.get(id) ?? Number.NEGATIVE_INFINITY) + lagMs)];
  });
}

/** The collections of `routes` omit objects younger than `lagMs`. */
export function omitRecentObjects(routes: string[], lagMs: number): ServerPatch {
  return trackRecentIds(lagMs, (isRecent) =>
    interceptRequest(routes, async ({ request, next }) => {
      const response = await next(request);
      if (!response.ok) return response;
      const body: Json = await response.json();
      for (const field of COLLECTION_FIELDS.filter((name) => body[name]))
        body[field] = body[field].filter((item: Json) => !isRecent((item.record ?? item).id));
      body.edges &&= body.edges.filter(
        (edge: Json) => !Object.values<Json>(edge).some((end) => isRecent(end?.record_id ?? end)),
      );
      return Response.json(body, response);
    }),
  );
}

/** A read of an object younger than `lagMs` returns the 404 of an unknown id. */
function hideRecentObjects(lagMs: number): ServerPatch {
  return trackRecentIds(lagMs, (isRecent) =>
    interceptRequest(OBJECT_ROUTES, ({ request, call, next }) => {
      const segments = call.url.pathname.split("/").map((segment) => (isRecent(segment) ? `${segment}0` : segment));
      return next(new Request(new URL(segments.join("/") + call.url.search, call.url), request));
    }),
  );
}

/** For `lagMs` after an update or a delete of an object, a read returns what it would have returned before. */
function serveStaleObjects(lagMs: number): ServerPatch {
  return createStatefulPatch(() => {
    const snapshots = new Map<string, { expiresAt: number; response: Response }[]>();
    return interceptRequest("*", async ({ request, call, next, clock }) => {
      const { headers, method, url, route = "" } = call;
      if (!UPDATED_ROUTES.includes(route.replace(/^\w+/, "GET"))) return next(request);
      const key = buildCacheKey(url.href, headers);
      const history = snapshots.getOrInsert(key, []);
      if (method === "GET")
        return history.find(({ expiresAt }) => clock.now() < expiresAt)?.response.clone() ?? next(request);
      const responseBeforeWrite = await next(new Request(url, { headers }));
      const response = await next(request);
      if (response.ok) history.push({ expiresAt: clock.now() + lagMs, response: responseBeforeWrite });
      return response;
    });
  });
}

/** For `lagMs` after a blocking task has ended, a read shows `status` and no output. */
function serveEmptyResponses(lagMs: number, status: string): ServerPatch {
  return trackRecentIds(lagMs, (isRecent) =>
    mutateSuccessResponse(
      RESPONSE_ROUTES.read,
      applyIf(
        ({ body }) => body.status === "completed" && isRecent(body.id),
        setField("status", status),
        setField("output", []),
      ),
    ),
  );
}

/** A background job removes the responses of a deleted session after `lagMs`. */
function delayResponseRemoval(lagMs: number): ServerPatch {
  return createStatefulPatch((_, clock) =>
    overrideMethod(
      "responses",
      "removeSessionResponses",
      (original, session) => void clock.schedule(lagMs, () => original(session)),
    ),
  );
}

function buildCacheKey(url: string, headers: Headers): string {
  return JSON.stringify([url, headers.get("authorization"), headers.get("uhp-version")]);
}

/** For `lagMs` after a response is deleted, its input items are still served. */
function delayInputItemRemoval(lagMs: number): ServerPatch {
  return createStatefulPatch(() => {
    const snapshots = new Map<string, { expiresAt: number; response: Response }>();
    return interceptRequest(
      [RESPONSE_ROUTES.delete, RESPONSE_ROUTES.inputItems],
      async ({ request, call, next, clock }) => {
        const snapshot = snapshots.get(buildCacheKey(request.url, call.headers));
        if (snapshot && clock.now() < snapshot.expiresAt) return snapshot.response.clone();
        if (call.method === "GET") return next(request);
        const itemsUrl = `${request.url}/input_items`;
        const items = await next(new Request(itemsUrl, { headers: call.headers }));
        const response = await next(request);
        if (response.ok)
          snapshots.set(buildCacheKey(itemsUrl, call.headers), { expiresAt: clock.now() + lagMs, response: items });
        return response;
      },
    );
  });
}

/** For `lagMs` after a file is rewritten, its download has the previous content. */
function serveStaleFiles(lagMs: number): ServerPatch {
  return createStatefulPatch((_, clock) => {
    const versionsById = new Map<string, { file: SessionFile; writtenAt: number }[]>();
    return [
      overrideMethod("workspace", "putFile", (original, ...args) => {
        const file = original(...args);
        versionsById.getOrInsert(file.id, []).push({ file, writtenAt: clock.now() });
        return file;
      }),
      overrideMethod("artifacts", "getArtifact", (original, ...args) => {
        const file = original(...args);
        const versions = versionsById.get(file.id) ?? [];
        return (versions.findLast(({ writtenAt }) => writtenAt + lagMs <= clock.now()) ?? versions[0])?.file ?? file;
      }),
    ];
  });
}

export default [
  defineVariant("responses-outlive-session-for-60s", delayResponseRemoval(60_000)),
  defineVariant("input-items-outlive-response-for-60s", delayInputItemRemoval(60_000)),
  defineVariant("rewritten-files-lag-60s", serveStaleFiles(60_000)),
  defineVariant("replica-shows-ended-tasks-running-for-20s", serveEmptyResponses(20_000, "in_progress")),
  defineVariant("completed-output-stored-60s-late", serveEmptyResponses(60_000, "completed")),
  defineVariant("search-index-lags-60s", omitRecentObjects(SEARCH_ROUTES, 60_000)),
  defineVariant("listings-lag-60s", omitRecentObjects(LISTING_ROUTES, 60_000)),
  defineVariant("replica-lacks-new-objects-for-20s", hideRecentObjects(20_000)),
  defineVariant("replica-serves-old-objects-for-20s", serveStaleObjects(20_000)),
] satisfies ServerPatchSet[];
