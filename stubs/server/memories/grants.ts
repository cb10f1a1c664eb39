import { generateId } from "../../../fixture/ids.ts";
import { createMemoryError, createMemoryItemNotFoundError } from "./errors.ts";
import { type Actor, type Grant, type Memory, PRIVILEGES } from "./model.ts";
import type { Requests } from "./requests.ts";
import { MemoryService } from "./service.ts";

const PRINCIPAL_PATTERN = /^(member|group|x\.[a-z0-9_.-]+):.+/;

type GrantView = Grant & { object: "memory.grant"; memory_id: string; inherited: boolean };

/** Explicit grants. The creator's grant is implicit, and can be neither listed nor revoked. */
export class GrantService extends MemoryService {
  /** A grant on an ancestor that the caller cannot see is left out: its `memory_id` would reveal that ancestor. */
  listGrants(actor: Actor, memory: Memory): GrantView[] {
    const { access } = this.memoryServices;
    return access
      .getInheritanceChain(memory)
      .filter((source) => access.isVisibleTo(actor, source))
      .flatMap((source) => source.grants.map((grant) => this.serializeGrant(grant, source, source !== memory)));
  }

  createGrant(memory: Memory, request: Requests["grant"]): GrantView {
    this.validatePrincipal(request.principal);
    const existingGrant = this.findExistingGrant(memory, request.principal);
    const grant: Grant = {
      id: existingGrant?.id ?? generateId("hgrt_"),
      principal: request.principal,
      privileges: PRIVILEGES.filter((privilege) => request.privileges.includes(privilege)),
    };
    memory.grants = [...memory.grants.filter((other) => other !== existingGrant), grant];
    return this.serializeGrant(grant, memory, false);
  }

  validatePrincipal(principal: string): void {
    if (PRINCIPAL_PATTERN.test(principal)) return;
    throw createMemoryError("memory_invalid", "A principal is member:<id>, group:<id> or x.<kind>:<id>.");
  }

  /** A principal has one grant on a memory. */
  findExistingGrant(memory: Memory, principal: string): Grant | undefined {
    return memory.grants.find((grant) => grant.principal === principal);
  }

  revokeGrant(memory: Memory, id: string): { id: string; deleted: true } {
    if (!memory.grants.some((grant) => grant.id === id)) throw createMemoryItemNotFoundError("grant");
    memory.grants = memory.grants.filter((grant) => grant.id !== id);
    return { id, deleted: true };
  }

  serializeGrant(grant: Grant, source: Memory, inherited: boolean): GrantView {
    return { ...grant, object: "memory.grant", memory_id: source.id, inherited };
  }
}
