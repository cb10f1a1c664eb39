/** Limits and conflicts that the chapter leaves to the server. */

import {
  createStatefulPatch,
  defineVariant,
  interceptRequest,
  overrideMethod,
  patchMemoryServices,
  replaceWithError,
  stubResponse,
} from "../../patches/index.ts";
import { MEMORY_ROUTES, RECORD_ROUTES } from "../../patches/routes.ts";
import { createMemoryError } from "../../server/memories/errors.ts";

const MAX_TREE_DEPTH = 6;
const MAX_TEXT_LENGTH = 4000;
const MAX_SEARCHED_MEMORY_COUNT = 12;

export default [
  defineVariant(
    "memory-tree-depth-limited",
    patchMemoryServices(({ tree }) =>
      overrideMethod("memories.tree", "requireParent", (original, actor, parentId) => {
        const parent = original(actor, parentId);
        if (parent && tree.listAncestors(parent).length >= MAX_TREE_DEPTH)
          throw createMemoryError("memory_invalid", "The tree is too deep.");
        return parent;
      }),
    ),
  ),
  defineVariant(
    "record-text-length-limited",
    stubResponse(
      [RECORD_ROUTES.remember, RECORD_ROUTES.revise],
      ({ body }) => body?.content?.length > MAX_TEXT_LENGTH,
      replaceWithError(422, "memory_invalid"),
    ),
  ),
  defineVariant(
    "memory-cannot-become-root",
    stubResponse(MEMORY_ROUTES.update, ({ body }) => body?.parent_id === null, replaceWithError(422, "memory_invalid")),
  ),
  defineVariant(
    "recall-subtree-capped",
    overrideMethod("memories.recall", "getSearchScope", (original, ...args) =>
      original(...args).slice(0, MAX_SEARCHED_MEMORY_COUNT),
    ),
    patchMemoryServices(({ access }) =>
      overrideMethod("memories.recall", "recallRecords", (original, actor, memory, request) => {
        const result = original(actor, memory, request);
        if (access.getSearchScope(actor, memory, request.depth ?? undefined).length > MAX_SEARCHED_MEMORY_COUNT)
          result.degraded.push(`subtree:capped_at_${MAX_SEARCHED_MEMORY_COUNT}_memories`);
        return result;
      }),
    ),
  ),
  defineVariant(
    "erasure-keeps-stated-derivatives",
    overrideMethod("memories.erasure", "findDerivedRecords", (original, source) =>
      original(source).filter(({ writtenBy }) => writtenBy.kind === "provider"),
    ),
  ),
  defineVariant(
    "concurrent-revision-rejected",
    createStatefulPatch(() => {
      const pendingPaths = new Set<string>();
      return [
        interceptRequest(RECORD_ROUTES.revise, async ({ request, call: { url }, next }) => {
          pendingPaths.add(url.pathname);
          return next(request).finally(() => pendingPaths.delete(url.pathname));
        }),
        stubResponse(
          RECORD_ROUTES.revise,
          ({ url }) => pendingPaths.has(url.pathname),
          replaceWithError(409, "memory_busy"),
        ),
      ];
    }),
  ),
];
