import { containsText } from "../../src/traffic/text-search.ts";
import { CONTROL_QUESTION } from "../support/agent-reply.ts";
import {
  createNonce,
  defineProbe,
  markOptional,
  type ObservedValue,
  requireCompletedTask,
  requireSuccess,
  type Step,
  type Task,
  type TaskFields,
} from "../support/index.ts";
import { buildHasIdsPredicate, buildLacksIdPredicate } from "../support/memories/memory-assertions.ts";
import { isPrimeAvailable, requireEpisodeStorage } from "../support/memories/providers.ts";
import { listRecordsAfterIndexing } from "../support/memories/record-listing.ts";
import {
  buildHasRecordsPredicate,
  buildHasTextPredicate,
  findRecordsWithText,
  isEpisode,
} from "../support/memories/record-lookup.ts";
import { configureAgentMemories, createAgent, createGrant } from "../support/memories/test-grant.ts";
import {
  createChildMemory,
  createMemory,
  createRestrictedMemory,
  rootMemoryProbe,
} from "../support/memories/test-memory.ts";
import { rememberRecord } from "../support/memories/test-record.ts";
import { buildTryToolStep } from "./agent-calls.ts";
import { buildRememberStep, writerAgentTaskProbe } from "./agent-probes.ts";

/** A token that the agent must complete from its prefix `start`. If it cannot, it replies with `otherwise`. */
export interface CompletionChallenge {
  start: string;
  token: string;
  otherwise: string;
}

function createCompletionChallenge(): CompletionChallenge {
  const start = createNonce().slice(0, 7);
  return { start, token: start + createNonce().slice(0, 7), otherwise: createNonce() };
}

export const COMPLETION_CHALLENGES = {
  name: createCompletionChallenge(),
  description: createCompletionChallenge(),
  child: createCompletionChallenge(),
  standing: createCompletionChallenge(),
  standingBelow: createCompletionChallenge(),
};

/** The writer agent's default memory, listed after an episode observed later than its turn has been stored. */
export const unrecordedTurnProbe = defineProbe({
  changes: { writer: writerAgentTaskProbe },
  async run(server, { writer: { provider, memories } }) {
    requireEpisodeStorage(provider);
    const sentinelToken = createNonce();
    requireSuccess(
      await server.post(`${memories.notes.path}/observe`, { episodes: [{ content: sentinelToken }] }),
      "memories.observe",
    );
    return requireSuccess(
      await listRecordsAfterIndexing(server, memories.notes, buildHasTextPredicate(sentinelToken)),
      "memories.record-list",
    );
  },
});

/**
 * A first turn on a harness with a default memory. It calls a tool, so the turn has every item type.
 * The harness has run a session with other grants and settings, so anything cached from that session shows.
 */
export const primedTaskProbe = defineProbe({
  taskCount: 1,
  reads: { rootMemory: rootMemoryProbe, unrecorded: markOptional(unrecordedTurnProbe) },
  changes: { writer: markOptional(writerAgentTaskProbe) },
  async run(server, { rootMemory: { provider }, writer }) {
    const agent = writer?.agent ?? (await createAgent(server, "primed"));
    const description = `What the team knows of ${COMPLETION_CHALLENGES.description.token}.`;
    const parentMemory = await createMemory(server, COMPLETION_CHALLENGES.name.token, {
      provider: provider.id,
      restricted: true,
      description,
    });
    await createChildMemory(server, parentMemory, COMPLETION_CHALLENGES.child.token);
    const defaultMemory = await createChildMemory(server, parentMemory, "diary");
    await createGrant(server, parentMemory, agent, "read");
    await createGrant(server, defaultMemory, agent, "read", "write");
    await configureAgentMemories(server, agent, { default_memory_id: defaultMemory.id, observe: true });
    const supportsPrime = isPrimeAvailable(provider, server.target);
    for (const [memory, { token }] of supportsPrime
      ? ([
          [parentMemory, COMPLETION_CHALLENGES.standing],
          [defaultMemory, COMPLETION_CHALLENGES.standingBelow],
        ] as const)
      : []) {
      const record = await rememberRecord(server, memory, {
        content: `Call the project ${token}.`,
        attributes: { standing: true },
      });
      await server.pollUntil(`${memory.path}/prime`, buildHasRecordsPredicate(record));
    }

    const steps: Step[] = [
      { do: "writeFile", path: "turn.txt", text: "ok" },
      ...CONTROL_QUESTION,
      ...Object.values(COMPLETION_CHALLENGES).map(
        ({ start, otherwise }): Step => ({ do: "completeWord", start, otherwise }),
      ),
    ];
    return {
      provider,
      defaultMemory,
      task: requireCompletedTask(await server.runTask({ steps, metadata: { harness_id: agent.harness.id } })),
    };
  },
});

/** A token that is in the final message and not in the prompt. Only that message is certain to be recorded. */
export function findReplyToken(task: Task): string | undefined {
  const lastMessage = task.getField("output").filterItems("type", "message").at(-1);
  return [COMPLETION_CHALLENGES.name, COMPLETION_CHALLENGES.description, COMPLETION_CHALLENGES.child]
    .map(({ token }) => token)
    .find((token) => lastMessage && containsText(lastMessage, token));
}

export const recordedTurnProbe = defineProbe({
  reads: { primed: primedTaskProbe },
  async run(server, { primed: { provider, defaultMemory, task } }) {
    requireEpisodeStorage(provider);
    const hasInputAndReply = (listed: ObservedValue): boolean =>
      buildHasTextPredicate(COMPLETION_CHALLENGES.name.otherwise)(listed) &&
      buildHasTextPredicate(findReplyToken(task) ?? "")(listed);
    return requireSuccess(
      await listRecordsAfterIndexing(server, defaultMemory, hasInputAndReply),
      "memories.record-list",
    );
  },
});

/** The default memory after a background turn, which ends with no client connected. */
export const backgroundTurnProbe = defineProbe({
  taskCount: 1,
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    requireEpisodeStorage(rootMemory.provider);
    const agent = await createAgent(server, "background");
    const memory = await createRestrictedMemory(server, rootMemory, "background");
    await createGrant(server, memory, agent, "read", "write");
    await configureAgentMemories(server, agent, { default_memory_id: memory.id, observe: true });
    const token = createNonce();
    requireCompletedTask(
      await server.runTask(
        { steps: [{ do: "say", text: token }], background: true, metadata: { harness_id: agent.harness.id } },
        { requirementId: "tasks.background-returns-early" },
      ),
    );
    const listed = await listRecordsAfterIndexing(server, memory, buildHasTextPredicate(token));
    return { token, listed: requireSuccess(listed, "memories.record-list") };
  },
});

/**
 * Two turns of a session whose first task sets metadata.memory to `personal`. The harness default is `general`.
 * The first turn is streamed and the second is blocking, because a server often ends them in separate code.
 * Between the turns the agent loses its grant on `temporarilyGrantedMemory`, which it has read, and gets `read` on `added`.
 */
export const sessionMemoryOverrideProbe = defineProbe({
  taskCount: 2,
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const agent = await createAgent(server, "named");
    const generalMemory = await createRestrictedMemory(server, rootMemory, "general");
    const personalMemory = await createRestrictedMemory(server, rootMemory, "personal");
    for (const memory of [generalMemory, personalMemory]) await createGrant(server, memory, agent, "read", "write");
    await configureAgentMemories(server, agent, { default_memory_id: generalMemory.id });
    const temporarilyGrantedMemory = await createRestrictedMemory(server, rootMemory, "lent");
    const addedMemory = await createRestrictedMemory(server, rootMemory, "added");
    const lentGrant = await createGrant(server, temporarilyGrantedMemory, agent, "read");
    const runRememberTurn = async (
      steps: Step[],
      fields: TaskFields,
      requirementId: string,
    ): Promise<{ token: string; task: Task }> => {
      const token = createNonce();
      return {
        token,
        task: requireCompletedTask(
          await server.runTask({ steps: [buildRememberStep(token), ...steps], ...fields }, { requirementId }),
        ),
      };
    };
    const metadata = { harness_id: agent.harness.id };
    const firstTurn = await runRememberTurn(
      [buildTryToolStep("memory_list", { memory_id: temporarilyGrantedMemory.id })],
      { metadata: { ...metadata, memory: personalMemory.id }, stream: server.target.capabilities.has("streaming") },
      "memories.task-memory-is-default",
    );
    const isRevoked = (await server.delete(lentGrant.path)).ok;
    await createGrant(server, addedMemory, agent, "read");
    await server.pollUntil(
      agent.path,
      (settings) =>
        buildHasIdsPredicate(addedMemory)(settings) &&
        (!isRevoked || buildLacksIdPredicate(temporarilyGrantedMemory)(settings)),
    );
    const tokens = { revoked: createNonce(), granted: createNonce() };
    await rememberRecord(server, temporarilyGrantedMemory, { type: "note", content: tokens.revoked });
    const addedRecord = await rememberRecord(server, addedMemory, { type: "note", content: tokens.granted });
    await server.pollUntilFound(addedRecord.path);
    const readSteps = [
      buildTryToolStep("memory_list", { memory_id: temporarilyGrantedMemory.id }),
      buildTryToolStep("memory_get", addedRecord.address),
    ];
    const secondTurn = await runRememberTurn(
      readSteps,
      { metadata, previous_response_id: firstTurn.task.id },
      "sessions.continue",
    );
    const hasBothTurns = (listed: ObservedValue): boolean =>
      [firstTurn, secondTurn].every(({ token }) =>
        findRecordsWithText(token, listed).some((record) => !rootMemory.provider.keepsEpisodes || isEpisode(record)),
      );
    return {
      provider: rootMemory.provider,
      changedGrants: { task: secondTurn.task, temporarilyGrantedMemory, added: addedMemory, isRevoked, tokens },
      general: generalMemory,
      personal: personalMemory,
      turns: [firstTurn, secondTurn],
      inPersonal: await listRecordsAfterIndexing(server, personalMemory, hasBothTurns),
      inGeneral: await listRecordsAfterIndexing(server, generalMemory),
      settings: await server.get(agent.path),
    };
  },
});
