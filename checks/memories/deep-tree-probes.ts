import { BOUNDARY_DEPTHS } from "../support/boundary-values.ts";
import { isInputRejected } from "../support/errors/rejections.ts";
import { defineProbe, type Exchange, requireSuccess, throwNotApplicable } from "../support/index.ts";
import { buildHasIdsPredicate } from "../support/memories/memory-assertions.ts";
import { isPrimeAvailable } from "../support/memories/providers.ts";
import { isPartial } from "../support/memories/record-assertions.ts";
import { buildHasRecordsPredicate } from "../support/memories/record-lookup.ts";
import { createGrant } from "../support/memories/test-grant.ts";
import {
  createChildMemory,
  createRestrictedMemory,
  moveMemory,
  parseCreatedMemory,
  rootMemoryProbe,
  type TestMemory,
  tryCreateMemory,
} from "../support/memories/test-memory.ts";
import { rememberRecord } from "../support/memories/test-record.ts";
import { twoAgentsProbe } from "./grants-probes.ts";
import { buildRecallQuery, buildSearchableRecord, fetchGraph, findRecallSignal, recallRecords } from "./search.ts";
import { buildDescendantsPath } from "./tree-probes.ts";

/** A restricted `root` above a chain of 12 memories, from `top` to `leaf`. `leaf` has the only record. */
export const deepTreeProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory, rootMemory: { provider } }) {
    const root = await createRestrictedMemory(server, rootMemory, "deep");
    const topMemory = await createChildMemory(server, root, "level");
    const nestedMemories = [topMemory];
    let leafMemory = topMemory;
    while (nestedMemories.length < BOUNDARY_DEPTHS.past10) {
      const createExchange = await tryCreateMemory(server, "level", { parent_id: leafMemory.id });
      // A server may limit the depth of a tree.
      if (isInputRejected(createExchange)) break;
      leafMemory = parseCreatedMemory(server, createExchange);
      nestedMemories.push(leafMemory);
    }
    if (leafMemory === topMemory) throwNotApplicable("the server rejected a memory two levels below another");
    const record = await rememberRecord(server, leafMemory, buildSearchableRecord("far below", { standing: true }));
    return { provider, root, top: topMemory, chain: nestedMemories, leaf: leafMemory, record };
  },
});

export const deepTreeReadsProbe = defineProbe({
  reads: { tree: deepTreeProbe },
  async run(server, { tree: { provider, root, chain, leaf, record } }) {
    const isSettled = (exchange: Exchange): boolean =>
      isPartial(exchange) || buildHasRecordsPredicate(record)(exchange);
    const [recallQuery, depth] = [buildRecallQuery(provider), chain.length];
    return {
      leaf: await server.pollUntilFound(leaf.path),
      descendants: await server.pollUntil(buildDescendantsPath(root), buildHasIdsPredicate(...chain)),
      graph: await fetchGraph(server, root, {}, isSettled),
      recalls: findRecallSignal(provider) && {
        unlimited: await recallRecords(server, root, recallQuery, isSettled),
        atDepth: await recallRecords(server, root, { ...recallQuery, depth }),
        aboveDepth: await recallRecords(server, root, { ...recallQuery, depth: depth - 1 }),
      },
      primed: isPrimeAvailable(provider, server.target)
        ? await server.pollUntil(`${root.path}/prime?depth=${depth}`, isSettled)
        : undefined,
    };
  },
});

/** Grants an agent `write` on the root, and moves the chain away. A default memory must be writable, so it shows access. */
export const deepTreeMoveProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe, agents: twoAgentsProbe },
  changes: { tree: deepTreeProbe },
  async run(server, { rootMemory, agents: { other: agent }, tree: { provider, root, top, leaf, record } }) {
    const setLeafAsDefault = (isAccepted: boolean): Promise<Exchange> =>
      server.pollUntil(
        { method: "PUT", path: agent.path, json: { default_memory_id: leaf.id } },
        ({ ok }) => ok === isAccepted,
      );
    await createGrant(server, root, agent, "read", "write");
    const inheritedDefault = await setLeafAsDefault(true);
    await server.put(agent.path, { default_memory_id: null });
    const newRoot = await createRestrictedMemory(server, rootMemory, "deep-away");
    await moveMemory(server, top, newRoot);
    const recallFrom = (memory: TestMemory, isExpected: boolean): Promise<Exchange> =>
      recallRecords(
        server,
        memory,
        buildRecallQuery(provider),
        (exchange) => !exchange.ok || isPartial(exchange) || buildHasRecordsPredicate(record)(exchange) === isExpected,
      );
    return {
      newRoot,
      inherited: inheritedDefault,
      leaf: await server.pollUntil(leaf.path, (read) => !read.ok || read.text.includes(newRoot.id)),
      movedAway: await setLeafAsDefault(false),
      recalls: findRecallSignal(provider) && {
        fromOldRoot: await recallFrom(root, false),
        fromNewRoot: await recallFrom(newRoot, true),
      },
    };
  },
});

/** Tries to move the top of the chain under its leaf, then deletes the chain. */
export const deepTreeDeleteProbe = defineProbe({
  deletes: { tree: deepTreeProbe },
  async run(server, { tree: { root, top, leaf, record } }) {
    const cyclicMove = await server.put(top.path, { parent_id: leaf.id });
    // A server may not terminate when it deletes a cycle.
    if (cyclicMove.ok) await server.put(top.path, { parent_id: root.id });
    requireSuccess(await server.delete(top.path), "memories.delete");
    return {
      cycle: cyclicMove,
      reads: [await server.pollUntilNotFound(leaf.path), await server.pollUntilNotFound(record.path)],
    };
  },
});
