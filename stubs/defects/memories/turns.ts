import {
  createStatefulPatch,
  defineDefect,
  defineThoroughDefect,
  overrideMethod,
  patchMemoryServices,
  type ServerPatch,
} from "../../patches/index.ts";
import type { SessionPriming } from "../../server/memories/priming.ts";

function omitEpisodeRole(role: string): ServerPatch {
  return overrideMethod("memories.turns", "buildEpisode", (original, task) => {
    const { content, ...rest } = original(task);
    return { ...rest, content: typeof content === "string" ? content : content.filter((part) => part.role !== role) };
  });
}

function skipObservationInMode(mode: "stream" | "background"): ServerPatch {
  return overrideMethod("memories.turns", "findObservationTarget", (original, task) =>
    task.request[mode] ? undefined : original(task),
  );
}

export default [
  defineDefect(
    "primed-without-children",
    "memories.session-primed-memories",
    overrideMethod("memories.priming", "formatHeaderLines", (original, agent, memory) =>
      original(agent, memory).slice(0, 1),
    ),
  ),
  defineDefect(
    "primed-without-standing-records",
    "memories.session-primed-standing",
    overrideMethod("memories.priming", "formatStandingLines", () => []),
  ),
  defineDefect(
    "primed-at-entry-points-only",
    "memories.session-primed-standing",
    patchMemoryServices((memories) =>
      overrideMethod("memories.priming", "formatStandingLines", (original, agent, memory, budget) =>
        memories.listings.findVisibleParent(agent, memory) ? [] : original(agent, memory, budget),
      ),
    ),
  ),
  defineDefect(
    "turn-never-observed",
    "memories.turn-observed",
    overrideMethod("memories.turns", "findObservationTarget", () => undefined),
  ),
  defineDefect("turn-observed-without-answer", "memories.turn-observed", omitEpisodeRole("assistant")),
  defineDefect("turn-observed-without-tools", "memories.turn-observed", omitEpisodeRole("tool")),
  defineDefect(
    "turn-observed-though-off",
    "memories.turn-not-observed",
    patchMemoryServices((memories) =>
      overrideMethod("memories.turns", "findObservationTarget", (_, task) =>
        memories.settings.findWritableMemory(memories.turns.getAgent(task), memories.turns.getDefaultMemoryId(task)),
      ),
    ),
  ),
  defineDefect(
    "task-memory-ignored",
    "memories.task-memory-is-default",
    overrideMethod("memories.turns", "resolveSessionMemoryId", () => undefined),
  ),
  defineDefect(
    "task-memory-for-first-turn-only",
    "memories.task-memory-is-default",
    patchMemoryServices((memories) =>
      overrideMethod("memories.turns", "getDefaultMemoryId", (original, task) =>
        task.session.turns.length > 1
          ? memories.settings.getSettings(memories.turns.getAgent(task)).default_memory_id
          : original(task),
      ),
    ),
  ),
  defineDefect(
    "only-first-turn-observed",
    "memories.turn-observed",
    overrideMethod("memories.turns", "findObservationTarget", (original, task) =>
      task.session.turns.length > 1 ? undefined : original(task),
    ),
  ),
  defineDefect("streamed-turn-not-observed", "memories.turn-observed", skipObservationInMode("stream")),
  defineThoroughDefect("background-turn-not-observed", "memories.turn-observed", skipObservationInMode("background")),
  defineDefect(
    "priming-cached-per-harness",
    "memories.session-primed-memories",
    createStatefulPatch(() => {
      const primings = new Map<string, SessionPriming>();
      return overrideMethod("memories.priming", "buildSessionPriming", (original, agent) =>
        primings.getOrInsertComputed(agent.id, () => original(agent)),
      );
    }),
  ),
  defineDefect(
    "agent-privileges-cached-per-session",
    "memories.agent-reach",
    patchMemoryServices(({ tree }) => {
      const authorizedKeys = new Set<string>();
      return overrideMethod("memories.tools", "authorizeMemory", (original, call, operation) => {
        const getKey = (id?: string): string => `${call.agent.id} ${id} ${operation}`;
        const cachedMemory = authorizedKeys.has(getKey(call.memory_id)) && tree.findMemory(call.memory_id ?? null);
        const memory = cachedMemory || original(call, operation);
        authorizedKeys.add(getKey(memory.id));
        return memory;
      });
    }),
  ),
];
