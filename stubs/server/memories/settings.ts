import type { JsonObject } from "../json.ts";
import { createMemoryError } from "./errors.ts";
import { type Actor, getPrincipal, type Memory } from "./model.ts";
import type { Requests } from "./requests.ts";
import { MemoryService } from "./service.ts";

type MemorySettings = Required<Requests["harnessSettings"]>;

/** A harness's two memory settings. They grant nothing. */
export class MemorySettingsService extends MemoryService {
  readonly byAgent = new Map<string, MemorySettings>();

  getDefaultSettings(): MemorySettings {
    return { default_memory_id: null, observe: true };
  }

  /** A default memory that the agent may no longer write counts as none. */
  getSettings(agent: Actor): MemorySettings {
    const values = this.byAgent.get(agent.id) ?? this.getDefaultSettings();
    return { ...values, default_memory_id: this.findWritableMemory(agent, values.default_memory_id)?.id ?? null };
  }

  updateSettings(agent: Actor, request: Requests["harnessSettings"]): void {
    if (request.default_memory_id != null) this.validateDefaultMemory(agent, request.default_memory_id);
    this.byAgent.set(agent.id, { ...this.getSettings(agent), ...request });
  }

  validateDefaultMemory(agent: Actor, memoryId: string): void {
    if (this.findWritableMemory(agent, memoryId)) return;
    throw createMemoryError("memory_invalid", "The default memory must be one that the harness's agent may write.");
  }

  findWritableMemory(agent: Actor, memoryId: string | null): Memory | undefined {
    const memory = this.memoryServices.tree.findMemory(memoryId);
    return memory && this.memoryServices.access.hasPrivilege(agent, memory, "write") ? memory : undefined;
  }

  /** The memories with a direct grant to `agent`, in order of depth. */
  listDirectlyGrantedMemories(agent: Actor): Memory[] {
    return this.memoryServices.tree
      .listByDepth()
      .filter((memory) => this.memoryServices.access.getDirectPrivileges(agent, memory).length > 0);
  }

  serializeSettings(agent: Actor): JsonObject {
    const values = this.getSettings(agent);
    const data = this.listDirectlyGrantedMemories(agent).map((memory) => ({
      id: memory.id,
      name: memory.name,
      privileges: this.memoryServices.access.getEffectivePrivileges(agent, memory),
      default: memory.id === values.default_memory_id,
    }));
    return { object: "harness.memories", principal: getPrincipal(agent), ...values, data };
  }
}
