import { createMemoryError } from "./errors.ts";
import { type Actor, getPrincipal, type Memory, PRIVILEGES, type Privilege } from "./model.ts";
import type { ProviderFeature } from "./providers.ts";
import { MemoryService } from "./service.ts";

/** The caller privilege and provider feature that an operation requires. Without `privilege`, any one suffices. */
interface OperationRequirements {
  privilege?: Privilege;
  feature?: ProviderFeature;
}

const REQUIREMENTS_BY_OPERATION = {
  see: {},
  read: { privilege: "read" },
  update: { privilege: "write" },
  reshape: { privilege: "delete" },
  createChild: { privilege: "create" },
  delete: { privilege: "delete" },
  listGrants: { privilege: "delete" },
  grant: { privilege: "delete" },
  revoke: { privilege: "delete" },
  list: { privilege: "read" },
  get: { privilege: "read" },
  partBytes: { privilege: "read" },
  history: { privilege: "read", feature: "history" },
  remember: { privilege: "write" },
  revise: { privilege: "write", feature: "revise" },
  forget: { privilege: "write" },
  erase: { privilege: "delete", feature: "erase" },
  observe: { privilege: "write" },
  job: { privilege: "read" },
  recall: { privilege: "read" },
  graph: { privilege: "read" },
  prime: { privilege: "read" },
  listQueries: { privilege: "read", feature: "named queries" },
  defineQuery: { privilege: "write", feature: "named queries" },
  runQuery: { feature: "named queries" },
  freeQuery: { privilege: "read", feature: "free queries" },
  freeWrite: { privilege: "write", feature: "free queries that write" },
  operate: { feature: "type operations" },
  listSnapshots: { privilege: "read", feature: "snapshots" },
  snapshot: { privilege: "write", feature: "snapshots" },
  consolidate: { privilege: "write", feature: "consolidation" },
  readRuns: { privilege: "read", feature: "consolidation runs" },
  revert: { privilege: "delete", feature: "consolidation runs" },
} satisfies Record<string, OperationRequirements>;
export type Operation = keyof typeof REQUIREMENTS_BY_OPERATION;

/** Access control. Every route and every agent tool calls `authorizeOperation`. */
export class MemoryAccessService extends MemoryService {
  authorizeOperation(actor: Actor, memoryId: string, operation: Operation): Memory {
    const memory = this.requireVisible(actor, memoryId);
    const { privilege, feature } = this.getRequirements(operation);
    if (privilege) this.requirePrivilege(actor, memory, privilege);
    if (feature) this.memoryServices.providers.requireFeature(memory, feature);
    return memory;
  }

  getRequirements(operation: Operation): OperationRequirements {
    return REQUIREMENTS_BY_OPERATION[operation];
  }

  /** A hidden memory and an unknown one return the same 404. */
  requireVisible(actor: Actor, memoryId: string): Memory {
    const memory = this.memoryServices.tree.findMemory(memoryId);
    if (!memory || !this.isVisibleTo(actor, memory)) throw createMemoryError("memory_not_found", "No such memory.");
    return memory;
  }

  requirePrivilege(actor: Actor, memory: Memory, privilege: Privilege): void {
    if (this.hasPrivilege(actor, memory, privilege)) return;
    throw createMemoryError("memory_forbidden", `This needs the ${privilege} privilege on the memory.`);
  }

  isVisibleTo(actor: Actor, memory: Memory): boolean {
    return this.getEffectivePrivileges(actor, memory).length > 0;
  }

  hasPrivilege(actor: Actor, memory: Memory, privilege: Privilege): boolean {
    return this.getEffectivePrivileges(actor, memory).includes(privilege);
  }

  getEffectivePrivileges(actor: Actor, memory: Memory): Privilege[] {
    const grantedPrivileges = this.getInheritanceChain(memory).flatMap((source) =>
      this.getDirectPrivileges(actor, source),
    );
    return PRIVILEGES.filter((privilege) => grantedPrivileges.includes(privilege));
  }

  /** The memories whose grants apply to `memory`: itself, then its ancestors up to the first restricted node. */
  getInheritanceChain(memory: Memory): Memory[] {
    const parent = this.stopsInheritance(memory) ? undefined : this.memoryServices.tree.findParent(memory);
    return [memory, ...(parent ? this.getInheritanceChain(parent) : [])];
  }

  stopsInheritance(memory: Memory): boolean {
    return memory.restricted;
  }

  /** The privileges granted on `memory` itself, excluding inherited ones. */
  getDirectPrivileges(actor: Actor, memory: Memory): readonly Privilege[] {
    if (memory.creator === getPrincipal(actor)) return PRIVILEGES;
    return memory.grants.find((grant) => grant.principal === getPrincipal(actor))?.privileges ?? [];
  }

  filterReadable(actor: Actor, memories: Memory[]): Memory[] {
    return memories.filter((memory) => this.hasPrivilege(actor, memory, "read"));
  }

  /** `memory` and its descendants down to `depth`, each filtered by the actor's read privilege. */
  getSearchScope(actor: Actor, memory: Memory, depth?: number): Memory[] {
    return this.filterReadable(actor, [memory, ...this.memoryServices.tree.listDescendants(memory, depth)]);
  }
}
