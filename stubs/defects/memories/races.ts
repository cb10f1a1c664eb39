/** Check-then-write defects: a request that overlaps another does not see its write. */

import { sleep } from "../../../src/common/clock.ts";
import {
  createStatefulPatch,
  defineDefect,
  interceptRequest,
  overrideMethod,
  type ServerPatch,
} from "../../patches/index.ts";
import { MEMORY_ROUTES, RECORD_ROUTES } from "../../patches/routes.ts";

const WRITE_LATENCY_MS = 5;

/** Delays `route`. `isContended(id)` is true while requests whose path contains `id` overlap. */
function patchContendedWrites(
  route: string,
  createPatch: (isContended: (id: string) => boolean) => ServerPatch,
): ServerPatch {
  return createStatefulPatch(() => {
    const pendingCounts = new Map<string, number>();
    const contendedPaths = new Set<string>();
    return [
      interceptRequest(route, async ({ request, call, next, clock }) => {
        const { pathname } = call.url;
        const addPending = (change: number): void => {
          const pendingCount = (pendingCounts.get(pathname) ?? 0) + change;
          pendingCounts.set(pathname, pendingCount);
          if (pendingCount > 1) contendedPaths.add(pathname);
          if (pendingCount === 0) contendedPaths.delete(pathname);
        };
        addPending(1);
        await sleep(clock, WRITE_LATENCY_MS);
        const response = await next(request);
        addPending(-1);
        return response;
      }),
      createPatch((id) => contendedPaths.values().some((path) => path.includes(id))),
    ];
  });
}

export default [
  defineDefect(
    "concurrent-remembers-ignore-idempotency-key",
    "memories.idempotency-key",
    patchContendedWrites(RECORD_ROUTES.remember, (isContended) =>
      overrideMethod("memories.replays", "executeOnce", (original, actor, route, key, write) =>
        isContended(route.slice(route.indexOf("/"))) ? write() : original(actor, route, key, write),
      ),
    ),
  ),
  defineDefect(
    "concurrent-revisions-share-a-version",
    "memories.revise",
    patchContendedWrites(RECORD_ROUTES.revise, (isContended) =>
      overrideMethod("memories.store", "appendVersion", (original, record, ...rest) => {
        if (isContended(record.head.id)) record.head = record.previousVersions.pop() ?? record.head;
        return original(record, ...rest);
      }),
    ),
  ),
  defineDefect(
    "concurrent-grants-duplicated",
    "memories.grant-replaces",
    patchContendedWrites(MEMORY_ROUTES.grant, (isContended) =>
      overrideMethod("memories.grants", "findExistingGrant", (original, memory, principal) =>
        isContended(memory.id) ? undefined : original(memory, principal),
      ),
    ),
  ),
  defineDefect(
    "concurrent-facts-all-hold",
    "memories.holds-ends-earlier",
    patchContendedWrites(RECORD_ROUTES.remember, (isContended) =>
      overrideMethod("memories.facts", "findCompetingFacts", (original, memory, fact) =>
        isContended(memory.id) ? [] : original(memory, fact),
      ),
    ),
  ),
];
