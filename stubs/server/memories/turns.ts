import { z } from "zod";
import type { Extension } from "../extension.ts";
import { parseInput } from "../json.ts";
import type { Session } from "../sessions/types.ts";
import type { Task } from "../tasks/types.ts";
import type { Actor, Memory } from "./model.ts";
import type { SessionPriming } from "./priming.ts";
import type { Requests } from "./requests.ts";
import { MemoryService } from "./service.ts";

const Metadata = z.object({ memory: z.string().nullish() }).nullish();

/** The task hooks of the Memories chapter: default memory, priming, tools, and observation of the turn. */
export class MemoryTurnService extends MemoryService implements Extension {
  private readonly sessionMemoryIds = new WeakMap<Session, string>();
  private readonly sessionPrimings = new WeakMap<Session, SessionPriming>();

  getAgent(task: Task): Actor {
    return this.memoryServices.members.getAgentActor(task.caller, task.harness);
  }

  admitTask(task: Task): void {
    if (!task.caller.hasCapability("memories")) return;
    const id = parseInput(Metadata, task.request.metadata, ["metadata"])?.memory;
    if (id) this.requireAgentAccess(task, id);
    const sessionMemoryId = this.resolveSessionMemoryId(task, id ?? undefined);
    if (!sessionMemoryId) return;
    this.sessionMemoryIds.set(task.session, sessionMemoryId);
    task.turn.metadata.memory = sessionMemoryId;
  }

  requireAgentAccess(task: Task, memoryId: string): void {
    this.memoryServices.access.authorizeOperation(this.getAgent(task), memoryId, "see");
  }

  /** Only the task that starts a session names its memory. A branch starts with that of its source. */
  resolveSessionMemoryId({ session }: Task, requestedId: string | undefined): string | undefined {
    const { byId } = this.services.sessions;
    if (byId.has(session.id)) return this.sessionMemoryIds.get(session);
    const source = session.branchedFrom && byId.get(session.branchedFrom.session_id);
    return requestedId ?? (source && this.sessionMemoryIds.get(source));
  }

  getDefaultMemoryId(task: Task): string | null {
    return (
      this.sessionMemoryIds.get(task.session) ??
      this.memoryServices.settings.getSettings(this.getAgent(task)).default_memory_id
    );
  }

  startTurn(task: Task): void {
    if (!task.caller.hasCapability("memories")) return;
    this.primeSession(task);
    this.registerTools(task);
  }

  /** A session is primed once, and its later turns keep those instructions. */
  primeSession(task: Task): void {
    const sessionPriming =
      this.sessionPrimings.get(task.session) ?? this.memoryServices.priming.buildSessionPriming(this.getAgent(task));
    this.sessionPrimings.set(task.session, sessionPriming);
    if (!sessionPriming.instructions) return;
    task.guidance.push(sessionPriming.instructions);
    task.turn.metadata.memory_primed_tokens = sessionPriming.tokens;
  }

  registerTools(task: Task): void {
    const availableTools = this.memoryServices.tools.listAvailableTools(
      this.getAgent(task),
      this.getDefaultMemoryId(task),
    );
    for (const [name, tool] of availableTools) task.tools.set(name, tool);
  }

  /** A failure to observe the turn is logged, and does not prevent the task from ending. */
  endTurn(task: Task): void {
    const memory = task.caller.hasCapability("memories") ? this.findObservationTarget(task) : undefined;
    if (!memory) return;
    try {
      this.memoryServices.observations.observeEpisodes(this.getAgent(task), memory, {
        episodes: [this.buildEpisode(task)],
      });
      this.memoryServices.consolidations.startRunIfDue(memory);
    } catch (cause) {
      this.services.faults.recordError(cause);
    }
  }

  findObservationTarget(task: Task): Memory | undefined {
    const { settings } = this.memoryServices;
    const agent = this.getAgent(task);
    return settings.getSettings(agent).observe
      ? settings.findWritableMemory(agent, this.getDefaultMemoryId(task))
      : undefined;
  }

  buildEpisode({ turn, session }: Task): Requests["observe"]["episodes"][number] {
    const tools = turn.output.flatMap((item) => (item.type === "function_call" ? item.name : []));
    return {
      content: [
        { type: "text", role: "user", text: turn.user },
        ...tools.map((name) => ({ type: "text", role: "tool", text: `Ran ${name}.` }) as const),
        { type: "text", role: "assistant", text: this.services.turns.getReplyText(turn) ?? "" },
      ],
      attributes: { session_id: session.id, response_id: turn.id },
    };
  }

  close(): void {
    this.memoryServices.timers.cancelTimers();
  }
}
