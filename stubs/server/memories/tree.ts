import { generateId } from "../../../fixture/ids.ts";
import { createMemoryError } from "./errors.ts";
import { type Actor, getPrincipal, type Memory } from "./model.ts";
import type { Requests } from "./requests.ts";
import { MemoryService } from "./service.ts";

/** The memory hierarchy. */
export class MemoryTreeService extends MemoryService {
  readonly nodes = new Map<string, Memory>();

  createMemoryId(): string {
    return generateId("hmem_");
  }

  findMemory(id: string | null): Memory | undefined {
    return id === null ? undefined : this.nodes.get(id);
  }

  findParent(memory: Memory): Memory | undefined {
    return this.findMemory(memory.parentId);
  }

  /** Root first. */
  listAncestors(memory: Memory): Memory[] {
    const parent = this.findParent(memory);
    return parent ? [...this.listAncestors(parent), parent] : [];
  }

  listChildren(memory: Memory): Memory[] {
    return [...this.nodes.values()].filter((node) => node.parentId === memory.id);
  }

  listDescendants(memory: Memory, depth = Number.POSITIVE_INFINITY): Memory[] {
    if (depth === 0) return [];
    return this.listChildren(memory).flatMap((child) => [child, ...this.listDescendants(child, depth - 1)]);
  }

  listByDepth(): Memory[] {
    return [...this.nodes.values()].sort((a, b) => this.listAncestors(a).length - this.listAncestors(b).length);
  }

  createMemory(actor: Actor, request: Requests["create"]): Memory {
    const parent = this.requireParent(actor, request.parent_id ?? null);
    const now = this.memoryServices.store.createTimestamp();
    const memory: Memory = {
      id: this.createMemoryId(),
      name: request.name,
      description: request.description ?? "",
      parentId: parent?.id ?? null,
      restricted: request.restricted ?? false,
      provider: this.chooseProvider(request.provider, parent),
      creator: getPrincipal(actor),
      createdAt: now,
      updatedAt: now,
      grants: [],
      records: new Map(),
      queries: new Map(),
      snapshots: [],
      jobs: new Map(),
      runs: [],
    };
    this.nodes.set(memory.id, memory);
    return memory;
  }

  requireParent(actor: Actor, parentId: string | null): Memory | undefined {
    return parentId === null
      ? undefined
      : this.memoryServices.access.authorizeOperation(actor, parentId, "createChild");
  }

  chooseProvider(requestedProviderId: string | undefined, parent: Memory | undefined): string {
    return this.memoryServices.providers.requireProvider(requestedProviderId ?? parent?.provider).id;
  }

  updateMemory(actor: Actor, memory: Memory, request: Requests["update"]): Memory {
    const { access, store, views } = this.memoryServices;
    // A caller that cannot see the parent receives `parent_id: null`. Sending that back is not a move.
    const visibleParentId = views.getVisibleParentId(actor, memory);
    const { parent_id: parentId = visibleParentId, restricted = memory.restricted } = request;
    const isMove = parentId !== visibleParentId;
    if (isMove || restricted !== memory.restricted) access.authorizeOperation(actor, memory.id, "reshape");
    if (request.provider !== undefined && request.provider !== memory.provider) {
      throw createMemoryError("memory_unsupported", "A memory keeps the provider it was created with.");
    }
    if (isMove) this.moveMemory(actor, memory, parentId);
    memory.name = request.name ?? memory.name;
    memory.description = request.description ?? memory.description;
    memory.restricted = restricted;
    memory.updatedAt = store.createTimestamp();
    return memory;
  }

  moveMemory(actor: Actor, memory: Memory, parentId: string | null): void {
    const parent = this.requireParent(actor, parentId);
    if (parent) this.requireNoCycle(memory, parent);
    this.requireIdle(memory);
    memory.parentId = parentId;
  }

  requireNoCycle(memory: Memory, parent: Memory): void {
    if (![...this.listAncestors(parent), parent].includes(memory)) return;
    throw createMemoryError("memory_invalid", "A memory cannot be placed under itself or one of its descendants.");
  }

  requireIdle(memory: Memory): void {
    if (!this.listSubtree(memory).some((node) => this.memoryServices.consolidations.isRunning(node))) return;
    throw createMemoryError("memory_busy", "A consolidation is running here, so try again when it has ended.");
  }

  listSubtree(memory: Memory): Memory[] {
    return [memory, ...this.listDescendants(memory)];
  }

  /** Restricted descendants are deleted too, but the response lists only the memories visible to the caller. */
  deleteMemory(actor: Actor, memory: Memory): { id: string; deleted: true; memories: string[] } {
    this.requireIdle(memory);
    const subtree = this.listSubtree(memory);
    const visibleMemories = subtree.filter((node) => this.memoryServices.access.isVisibleTo(actor, node));
    for (const node of subtree) this.nodes.delete(node.id);
    return { id: memory.id, deleted: true, memories: visibleMemories.map((node) => node.id) };
  }
}
