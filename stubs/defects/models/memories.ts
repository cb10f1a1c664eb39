import { createStatefulPatch, defineThoroughDefect, overrideMethod } from "../../patches/index.ts";

export default [
  defineThoroughDefect(
    "move-drops-earlier-versions",
    "memories.history",
    overrideMethod("memories.tree", "moveMemory", (original, actor, memory, parentId) => {
      original(actor, memory, parentId);
      for (const record of memory.records.values()) record.previousVersions = [];
    }),
  ),
  defineThoroughDefect(
    "restriction-drops-own-grants",
    "memories.grants-inherited",
    overrideMethod("memories.tree", "updateMemory", (original, actor, memory, request) => {
      if (request.restricted && !memory.restricted) memory.grants = [];
      return original(actor, memory, request);
    }),
  ),
  defineThoroughDefect(
    "revocation-blocks-a-later-grant",
    "memories.grants-inherited",
    createStatefulPatch(() => {
      // A revoked grant stays as a flagged row, and the upsert of a new grant does not clear the flag.
      const revokedKeys = new Set<string>();
      return [
        overrideMethod("memories.grants", "revokeGrant", (original, memory, id) => {
          revokedKeys.add(`${memory.id} ${memory.grants.find((grant) => grant.id === id)?.principal}`);
          return original(memory, id);
        }),
        overrideMethod("memories.access", "getDirectPrivileges", (original, actor, memory) => {
          const grants = memory.grants.filter(({ principal }) => !revokedKeys.has(`${memory.id} ${principal}`));
          return original(actor, { ...memory, grants });
        }),
      ];
    }),
  ),
];
