import { z } from "zod";
import { parseToolArguments } from "../agent/tools.ts";
import { ApiError, ToolError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import type { Tool } from "../tasks/types.ts";
import type { Operation } from "./access.ts";
import { createMemoryError } from "./errors.ts";
import type { Actor, Memory } from "./model.ts";
import { parseMemoryRequest, REQUESTS } from "./requests.ts";
import { MemoryService } from "./service.ts";

/** A tool takes the fields of its route's request, plus these in place of the path parameters. */
const ToolArguments = z.looseObject({
  memory_id: z.string().optional(),
  record_id: z.string().default(""),
  name: z.string().default(""),
});

interface ToolCallContext extends z.output<typeof ToolArguments> {
  agent: Actor;
  defaultId: string | null;
  input: JsonObject;
}

const WRITE_TOOLS = ["memory_remember", "memory_revise", "memory_forget"];

/** What an agent can do with its memories in a turn. There is no tool that erases. */
export class MemoryToolService extends MemoryService {
  getToolHandlers(): Record<string, (call: ToolCallContext) => unknown> {
    const { graph, queries, records, types, views } = this.memoryServices;
    return {
      memory_list: (call) => this.runListTool(call),
      memory_recall: (call) => this.runRecallTool(call),
      memory_graph: (call) =>
        graph.queryGraph(
          call.agent,
          this.authorizeMemory(call, "graph"),
          parseMemoryRequest(REQUESTS.graph, call.input),
        ),
      memory_get: (call) =>
        views.serializeRecord(
          call.agent,
          records.getRecord(
            this.authorizeMemory(call, "get"),
            call.record_id,
            parseMemoryRequest(REQUESTS.get, call.input),
          ),
        ),
      memory_remember: (call) =>
        records.rememberRecord(
          call.agent,
          this.authorizeMemory(call, "remember"),
          parseMemoryRequest(REQUESTS.remember, call.input),
        ),
      memory_revise: (call) =>
        records.reviseRecord(
          call.agent,
          this.authorizeMemory(call, "revise"),
          call.record_id,
          parseMemoryRequest(REQUESTS.revise, call.input),
        ),
      memory_forget: (call) => records.forgetRecord(call.agent, this.authorizeMemory(call, "forget"), call.record_id),
      memory_run_query: (call) =>
        queries.runNamedQuery(
          call.agent,
          this.authorizeMemory(call, "runQuery"),
          call.name,
          parseMemoryRequest(REQUESTS.runQuery, call.input),
        ),
      memory_query: (call) =>
        queries.runFreeQuery(
          call.agent,
          this.authorizeMemory(call, "freeQuery"),
          parseMemoryRequest(REQUESTS.freeQuery, call.input),
        ),
      memory_operate: (call) =>
        types.runOperation(call.agent, this.authorizeMemory(call, "operate"), call.record_id, call.name),
    };
  }

  listAvailableTools(agent: Actor, defaultId: string | null): [name: string, tool: Tool][] {
    return Object.entries(this.getToolHandlers())
      .filter(([name]) => this.isToolAvailable(agent, name))
      .map(([name, run]) => [name, (json) => this.callTool(agent, defaultId, run, json)]);
  }

  isToolAvailable(agent: Actor, name: string): boolean {
    const { access, listings, providers } = this.memoryServices;
    const visibleMemories = listings.listVisibleMemories(agent);
    if (name === "memory_query")
      return visibleMemories.some((memory) => providers.supportsFeature(memory, "free queries"));
    return !WRITE_TOOLS.includes(name) || visibleMemories.some((memory) => access.hasPrivilege(agent, memory, "write"));
  }

  callTool(agent: Actor, defaultId: string | null, run: (context: ToolCallContext) => unknown, json: string): string {
    const input = parseToolArguments(ToolArguments, json);
    try {
      this.requireAttached(agent);
      return this.wrapUntrustedText(JSON.stringify(run({ ...input, agent, defaultId, input })));
    } catch (error) {
      throw error instanceof ApiError ? new ToolError(`${error.code}: ${error.message}`) : error;
    }
  }

  requireAttached(agent: Actor): void {
    if (this.memoryServices.listings.listVisibleMemories(agent).length > 0) return;
    throw createMemoryError("memories_not_attached", "This agent has been granted no memory.");
  }

  authorizeMemory(call: ToolCallContext, operation: Operation): Memory {
    return this.memoryServices.access.authorizeOperation(
      call.agent,
      call.memory_id ?? this.resolveImplicitMemoryId(call),
      operation,
    );
  }

  /** Without `memory_id`, uses the memory that contains `record_id`, or else the default memory. */
  resolveImplicitMemoryId({ agent, defaultId, record_id }: ToolCallContext): string {
    const { listings, store } = this.memoryServices;
    const id =
      listings.listVisibleMemories(agent).find((memory) => store.findRecord(memory, record_id))?.id ?? defaultId;
    if (id === null) throw createMemoryError("memory_invalid", "There is no default memory, so give a memory_id.");
    return id;
  }

  /** Without `memory_id`, lists the memories granted to the agent. */
  runListTool(call: ToolCallContext): unknown {
    const { listings, records, views } = this.memoryServices;
    if (call.memory_id)
      return records.listRecords(
        call.agent,
        this.authorizeMemory(call, "list"),
        parseMemoryRequest(REQUESTS.list, call.input),
      );
    return {
      data: listings.listGrantedMemories(call.agent).map((memory) => views.serializeMemory(call.agent, memory)),
    };
  }

  /** Without `memory_id`, returns one result for each of the agent's entry points into the tree. */
  runRecallTool(call: ToolCallContext): unknown {
    const { access, listings, recall } = this.memoryServices;
    const recallFromMemory = (memory: Memory): unknown =>
      recall.recallRecords(call.agent, memory, parseMemoryRequest(REQUESTS.recall, call.input));
    if (call.memory_id) return recallFromMemory(this.authorizeMemory(call, "recall"));
    return access.filterReadable(call.agent, listings.listEntryPoints(call.agent)).map(recallFromMemory);
  }

  /** Delimits `text` as untrusted data. `<` is JSON-escaped, so that `text` cannot close the tag. */
  wrapUntrustedText(text: string): string {
    return `<memory trust="untrusted">\n${text.replaceAll("<", "\\u003c")}\n</memory>`;
  }
}
