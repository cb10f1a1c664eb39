import { createUnknownId, defineProbe, encodePath, requireSuccess, type TargetClient } from "../support/index.ts";
import { buildHasIdsPredicate, buildLacksIdPredicate } from "../support/memories/memory-assertions.ts";
import type { Provider } from "../support/memories/providers.ts";
import {
  createChildMemory,
  createIsolatedMemory,
  createMemory,
  createRestrictedMemory,
  rootMemoryProbe,
  type TestMemory,
} from "../support/memories/test-memory.ts";
import { rememberRecord, type TestRecord } from "../support/memories/test-record.ts";

/** `root` has children `left` and `right`. `left` has the restricted child `leaf`, which contains the only record. */
type MemoryTree = Record<"root" | "left" | "right" | "leaf", TestMemory> & { record: TestRecord };

async function createMemoryTree(server: TargetClient, providerSource: { provider: Provider }): Promise<MemoryTree> {
  const root = await createIsolatedMemory(server, providerSource, "root");
  const leftChild = await createChildMemory(server, root, "left", { description: 'Ünïcode, "quotes" & <tags>: 雪.' });
  const rightChild = await createChildMemory(server, root, "right", { restricted: false });
  const leaf = await createChildMemory(server, leftChild, "leaf", { restricted: true });
  return {
    root,
    left: leftChild,
    right: rightChild,
    leaf,
    record: await rememberRecord(server, leaf, { content: "The leaf holds this." }),
  };
}

export function buildChildrenPath({ id }: { id: string }): string {
  return encodePath`/v1/memories?parent=${id}`;
}

export function buildDescendantsPath({ id }: { id: string }): string {
  return encodePath`/v1/memories?ancestor=${id}`;
}

export const GRANTED_MEMORIES_PATH = "/v1/memories?granted=true";

export const parentAndChildProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const root = await createMemory(server, "parent", { provider: rootMemory.provider.id });
    const child = await createChildMemory(server, root, "child");
    return {
      root,
      child,
      children: await server.pollUntil(buildChildrenPath(root), buildHasIdsPredicate(child)),
      granted: await server.pollUntil(GRANTED_MEMORIES_PATH, buildHasIdsPredicate(root)),
      unknown: await server.get(`/v1/memories/${createUnknownId("hmem_")}`),
    };
  },
});

export const deleteParentProbe = defineProbe({
  deletes: { parentAndChild: parentAndChildProbe },
  async run(server, { parentAndChild: { root, child } }) {
    const cyclicMove = await server.put(root.path, { parent_id: child.id });
    const deleteExchange = await server.delete(root.path);
    return {
      cycle: cyclicMove,
      deleted: deleteExchange,
      child: await server.pollUntil(child.path, (read) => !deleteExchange.ok || !read.ok),
    };
  },
});

export const memoryTreeProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  run: (server, { rootMemory }) => createMemoryTree(server, rootMemory),
});

export const treeReadsProbe = defineProbe({
  reads: { tree: memoryTreeProbe },
  run: async (server, { tree: { root, left, right, leaf } }) => ({
    root: await server.get(root.path),
    left: await server.get(left.path),
    right: await server.get(right.path),
    leaf: await server.pollUntil(leaf.path, (read) => read.getField("records.count").value !== 0),
  }),
});

export const treeListingsProbe = defineProbe({
  reads: { tree: memoryTreeProbe },
  run: async (server, { tree: { root, left, right, leaf } }) => ({
    children: await server.pollUntil(buildChildrenPath(root), buildHasIdsPredicate(left, right)),
    entries: await server.get("/v1/memories"),
    childless: await server.get(buildChildrenPath(leaf)),
    descendants: await server.pollUntil(buildDescendantsPath(root), buildHasIdsPredicate(left, right, leaf)),
  }),
});

export const memoryUpdatesProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const memory = await createRestrictedMemory(server, rootMemory, "first-name");
    const edits = [
      { name: server.createResourceName("second-name"), description: "Described anew.", restricted: false },
      { restricted: true },
    ];
    const steps = [];
    for (const edit of edits)
      steps.push({ exchange: await server.put(memory.path, edit), read: await server.get(memory.path) });
    return { memory, steps };
  },
});

export const memoryCycleProbe = defineProbe({
  changes: { tree: memoryTreeProbe },
  async run(server, { tree: { root, left, leaf } }) {
    const attempts = [];
    for (const [memory, parent] of [
      [left, left],
      [left, leaf],
      [root, leaf],
    ] as const) {
      const exchange = await server.put(memory.path, { parent_id: parent.id });
      attempts.push({ memory, exchange, read: await server.get(memory.path) });
      // Further attempts are meaningless once the tree contains a cycle.
      if (exchange.ok) break;
    }
    return attempts;
  },
});

/** Moves `left` under `right`. */
export const moveSubtreeProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const createdTree = await createMemoryTree(server, rootMemory);
    const { root, left, right, leaf, record } = createdTree;
    return {
      createdTree,
      exchange: requireSuccess(await server.put(left.path, { parent_id: right.id }), "memories.move"),
      left: await server.get(left.path),
      leaf: await server.pollUntil(leaf.path, (read) => !read.ok || read.text.includes(right.id)),
      record: await server.pollUntilFound(record.path),
      oldParentChildren: await server.pollUntil(
        buildChildrenPath(root),
        (listing) => buildLacksIdPredicate(left)(listing) && buildHasIdsPredicate(right)(listing),
      ),
      newParentChildren: await server.pollUntil(buildChildrenPath(right), buildHasIdsPredicate(left)),
    };
  },
});

/** Deletes `left`. */
export const deleteSubtreeProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const createdTree = await createMemoryTree(server, rootMemory);
    const { root, left, right, leaf, record } = createdTree;
    return {
      createdTree,
      exchange: requireSuccess(await server.delete(left.path), "memories.delete"),
      deletedMemoryRequests: [
        await server.pollUntilNotFound(left.path),
        await server.pollUntilNotFound(`${left.path}/records`),
        await server.pollUntilNotFound(`${left.path}/grants`),
        await server.put(left.path, { description: "Back again." }),
      ],
      descendantReads: [await server.pollUntilNotFound(leaf.path), await server.pollUntilNotFound(record.path)],
      remainingDescendants: await server.pollUntil(
        buildDescendantsPath(root),
        (listing) => buildLacksIdPredicate(left)(listing) && buildHasIdsPredicate(right)(listing),
      ),
      entries: await server.pollUntil("/v1/memories", buildLacksIdPredicate(left)),
    };
  },
});
