import {
  defineDefect,
  mutateRequest,
  mutateSuccessResponse,
  overrideMethod,
  patchMemoryServices,
  setField,
  updateField,
} from "../../patches/index.ts";
import { MEMORY_ROUTES } from "../../patches/routes.ts";

export default [
  defineDefect(
    "grant-answer-without-privileges",
    "memories.grant-create",
    mutateSuccessResponse(MEMORY_ROUTES.grant, setField("privileges", [])),
  ),
  defineDefect(
    "grant-list-own-only",
    "memories.grant-list",
    overrideMethod("memories.grants", "listGrants", (original, actor, memory) =>
      original(actor, memory).filter(({ inherited }) => !inherited),
    ),
  ),
  defineDefect(
    "grant-list-hides-where-it-sits",
    "memories.grant-list",
    overrideMethod("memories.grants", "listGrants", (original, actor, memory) =>
      original(actor, memory).map((grant) => ({ ...grant, memory_id: memory.id })),
    ),
  ),
  defineDefect(
    "grant-list-has-user-kind",
    "memories.principal-form",
    mutateSuccessResponse(
      MEMORY_ROUTES.grants,
      updateField("data", (grants) => [...grants, { ...grants[0], id: "owner", principal: "user:owner" }]),
    ),
  ),
  defineDefect(
    "grant-revoke-takes-all",
    "memories.grant-revoke",
    overrideMethod("memories.grants", "revokeGrant", (original, memory, id) => {
      const result = original(memory, id);
      memory.grants = [];
      return result;
    }),
  ),
  defineDefect(
    "grant-revoke-does-nothing",
    "memories.grant-revoke memories.revoke-ends-access",
    overrideMethod("memories.grants", "revokeGrant", (_, __, id) => ({ id, deleted: true })),
  ),
  defineDefect(
    "grant-repeat-merges",
    "memories.grant-replaces",
    patchMemoryServices((memories) =>
      overrideMethod("memories.grants", "createGrant", (original, memory, request) => {
        const previousPrivileges = memories.grants.findExistingGrant(memory, request.principal)?.privileges ?? [];
        return original(memory, { ...request, privileges: [...previousPrivileges, ...request.privileges] });
      }),
    ),
  ),
  defineDefect(
    "grant-any-kind",
    "memories.principal-kind-refused",
    overrideMethod("memories.grants", "validatePrincipal", () => {}),
  ),
  defineDefect(
    "grant-provider-kind",
    "memories.principal-kind-refused",
    mutateRequest(
      MEMORY_ROUTES.grant,
      updateField("principal", (principal) => principal.replace(/^provider:/, "group:")),
    ),
  ),
  defineDefect(
    "cutoff-on-first-provider-only",
    "memories.server-rules-any-provider",
    patchMemoryServices((memories) =>
      overrideMethod(
        "memories.access",
        "stopsInheritance",
        (original, memory) => original(memory) && memory.provider === memories.providers.connected[0]?.id,
      ),
    ),
  ),
  defineDefect(
    "grant-list-takes-in-children",
    "memories.grant-list",
    patchMemoryServices(({ grants, tree }) =>
      overrideMethod("memories.grants", "listGrants", (original, actor, memory) => [
        ...original(actor, memory),
        ...tree
          .listChildren(memory)
          .flatMap((child) => child.grants.map((grant) => grants.serializeGrant(grant, child, false))),
      ]),
    ),
  ),
];
