import {
  createStatefulPatch,
  defineDefect,
  overrideMethod,
  patchMemoryServices,
  type ServerPatch,
} from "../../patches/index.ts";
import { decodeAsLatin1 } from "../../patches/text.ts";
import { createMemoryError } from "../../server/memories/errors.ts";
import { getPrincipal } from "../../server/memories/model.ts";
import { parseMemoryRequest, REQUESTS } from "../../server/memories/requests.ts";

function removeTool(tool: string): ServerPatch {
  return overrideMethod(
    "memories.tools",
    "isToolAvailable",
    (original, agent, name) => name !== tool && original(agent, name),
  );
}

export default [
  defineDefect("agent-lacks-graph-tool", "memories.agent-read-tools", removeTool("memory_graph")),
  defineDefect("agent-lacks-forget-tool", "memories.agent-write-tools", removeTool("memory_forget")),
  defineDefect("agent-lacks-named-query-tool", "memories.query-as-tool", removeTool("memory_run_query")),
  defineDefect("agent-lacks-free-query-tool", "memories.free-query-as-tool", removeTool("memory_query")),
  defineDefect("agent-lacks-operation-tool", "memories.operation-as-tool", removeTool("memory_operate")),
  defineDefect(
    "reader-offered-write-tools",
    "memories.agent-write-tools",
    overrideMethod("memories.tools", "isToolAvailable", () => true),
  ),
  defineDefect(
    "agent-tools-from-plain-listing",
    "memories.agent-tools-from-granted",
    patchMemoryServices((memories) =>
      overrideMethod("memories.tools", "isToolAvailable", (original, agent, name) =>
        name === "memory_remember"
          ? memories.listings
              .listEntryPoints(agent)
              .some((memory) => memories.access.hasPrivilege(agent, memory, "write"))
          : original(agent, name),
      ),
    ),
  ),
  defineDefect(
    "agent-confined-to-granted-nodes",
    "memories.agent-walks",
    patchMemoryServices((memories) =>
      overrideMethod("memories.tools", "authorizeMemory", (original, call, operation) => {
        const memory = original(call, operation);
        if (!memories.settings.listDirectlyGrantedMemories(call.agent).includes(memory))
          throw createMemoryError("memory_not_found", "No such memory.");
        return memory;
      }),
    ),
  ),
  defineDefect(
    "agent-reads-as-its-caller",
    "memories.agent-reach",
    patchMemoryServices((memories) =>
      overrideMethod("memories.tools", "authorizeMemory", (original, call, operation) =>
        original(
          operation === "get" ? { ...call, agent: memories.members.getHumanActor(call.agent.caller) } : call,
          operation,
        ),
      ),
    ),
  ),
  defineDefect(
    "agent-told-memory-is-forbidden",
    "security.memory-unreadable-is-absent",
    patchMemoryServices((memories) =>
      overrideMethod("memories.tools", "authorizeMemory", (original, call, operation) => {
        const memory = memories.tree.findMemory(call.memory_id ?? null);
        if (memory && !memories.access.isVisibleTo(call.agent, memory))
          throw createMemoryError("memory_forbidden", "This memory is not yours.");
        return original(call, operation);
      }),
    ),
  ),
  defineDefect(
    "task-memory-grants-write",
    "memories.task-memory-grants-nothing",
    patchMemoryServices((memories) =>
      overrideMethod("memories.turns", "requireAgentAccess", (_, task, id) => {
        const agent = memories.turns.getAgent(task);
        memories.grants.createGrant(memories.access.authorizeOperation(agent, id, "see"), {
          principal: getPrincipal(agent),
          privileges: ["read", "write"],
        });
      }),
    ),
  ),
  defineDefect(
    "agent-remembers-in-first-writable",
    "memories.agent-remember-default",
    patchMemoryServices((memories) =>
      overrideMethod(
        "memories.tools",
        "resolveImplicitMemoryId",
        (original, call) =>
          memories.listings
            .listVisibleMemories(call.agent)
            .find((memory) => memories.access.hasPrivilege(call.agent, memory, "write"))?.id ?? original(call),
      ),
    ),
  ),
  defineDefect(
    "agent-writes-as-its-caller",
    "memories.agent-writes-as-principal",
    patchMemoryServices((memories) =>
      overrideMethod("memories.records", "buildWriter", (original, actor) =>
        original(memories.members.getHumanActor(actor.caller)),
      ),
    ),
  ),
  defineDefect(
    "agent-offered-erase",
    "memories.erase-not-a-tool",
    patchMemoryServices((memories) =>
      overrideMethod("memories.tools", "getToolHandlers", (original) => ({
        ...original(),
        memory_erase: (call) =>
          memories.erasure.eraseRecords(
            call.agent,
            memories.tools.authorizeMemory(call, "erase"),
            parseMemoryRequest(REQUESTS.erase, call.input).record_ids,
          ),
      })),
    ),
  ),
  defineDefect(
    "session-deletion-takes-agent-records",
    "architecture.memory-outlives-session",
    createStatefulPatch(({ memories }) =>
      overrideMethod("sessions", "deleteSession", (original, session) => {
        original(session);
        const records = memories.tree.listByDepth().flatMap((memory) => memories.store.listActiveRecords(memory));
        for (const record of records)
          if (record.writtenBy.id === session.harness.id) memories.store.removeRecord(record);
      }),
    ),
  ),
  defineDefect(
    "agent-forgets-with-read",
    "memories.write-privilege",
    overrideMethod("memories.tools", "authorizeMemory", (original, call, operation) =>
      original(call, operation === "forget" ? "get" : operation),
    ),
  ),
  defineDefect(
    "agent-text-decoded-as-latin1",
    "memories.remember",
    overrideMethod("memories.tools", "callTool", (original, agent, defaultId, run, json) =>
      original(agent, defaultId, run, decodeAsLatin1(json)),
    ),
  ),
  defineDefect(
    "agent-forget-not-committed",
    "memories.agent-write-tools",
    patchMemoryServices(({ store, views }) =>
      overrideMethod("memories.records", "forgetRecord", (original, actor, memory, id) =>
        actor.type === "agent"
          ? { ...views.serializeRecord(actor, store.requireRecord(memory, id).head), status: "forgotten" }
          : original(actor, memory, id),
      ),
    ),
  ),
];
