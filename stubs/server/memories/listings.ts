import type { Actor, Memory } from "./model.ts";
import type { Requests } from "./requests.ts";
import { MemoryService } from "./service.ts";

/** Selects the memories for each query form of `GET /v1/memories`. */
export class MemoryListingService extends MemoryService {
  listMemories(actor: Actor, { parent, ancestor, granted }: Requests["listMemories"]): Memory[] {
    const { access } = this.memoryServices;
    if (parent !== undefined) return this.listVisibleChildren(actor, access.requireVisible(actor, parent));
    if (ancestor !== undefined) return this.listReadableDescendants(actor, access.requireVisible(actor, ancestor));
    return granted ? this.listGrantedMemories(actor) : this.listEntryPoints(actor);
  }

  listVisibleMemories(actor: Actor): Memory[] {
    return this.memoryServices.tree
      .listByDepth()
      .filter((memory) => this.memoryServices.access.isVisibleTo(actor, memory));
  }

  findVisibleParent(actor: Actor, memory: Memory): Memory | undefined {
    const parent = this.memoryServices.tree.findParent(memory);
    return parent && this.memoryServices.access.isVisibleTo(actor, parent) ? parent : undefined;
  }

  listVisibleChildren(actor: Actor, memory: Memory): Memory[] {
    return this.memoryServices.tree
      .listChildren(memory)
      .filter((child) => this.memoryServices.access.isVisibleTo(actor, child));
  }

  listReadableDescendants(actor: Actor, memory: Memory): Memory[] {
    return this.memoryServices.access.filterReadable(actor, this.memoryServices.tree.listDescendants(memory));
  }

  listEntryPoints(actor: Actor): Memory[] {
    return this.listVisibleMemories(actor).filter((memory) => !this.findVisibleParent(actor, memory));
  }

  listGrantedMemories(actor: Actor): Memory[] {
    return this.listVisibleMemories(actor).filter((memory) => {
      const parent = this.findVisibleParent(actor, memory);
      return parent
        ? this.hasDifferentPrivileges(actor, memory, parent)
        : this.memoryServices.access.hasPrivilege(actor, memory, "read");
    });
  }

  hasDifferentPrivileges(actor: Actor, memory: Memory, parent: Memory): boolean {
    const { access } = this.memoryServices;
    return access.getEffectivePrivileges(actor, memory).join() !== access.getEffectivePrivileges(actor, parent).join();
  }
}
