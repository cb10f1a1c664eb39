import { defineCheck, expect, skipAssertion } from "../support/index.ts";
import {
  expectAncestors,
  expectDeleted,
  expectMemoriesListed,
  expectNotFound,
  expectOnlyMemoriesListed,
  expectPrivileges,
  findMemoryEntry,
  PRIVILEGES,
} from "../support/memories/memory-assertions.ts";
import { providerListProbe } from "../support/memories/providers.ts";
import {
  deleteParentProbe,
  deleteSubtreeProbe,
  memoryCycleProbe,
  memoryTreeProbe,
  memoryUpdatesProbe,
  moveSubtreeProbe,
  parentAndChildProbe,
  treeListingsProbe,
  treeReadsProbe,
} from "./tree-probes.ts";

const NODE_NAMES = ["root", "left", "right", "leaf"] as const;
const CLIENT_FIELDS = ["name", "description", "restricted", "provider"];

export default [
  defineCheck({
    id: "ME-01",
    title: "POST /v1/memories with parent_id creates a child that inherits the provider and is listed under its parent",
    uses: { parentAndChild: parentAndChildProbe, providers: providerListProbe },
    verifies: {
      "memories.create": ({ parentAndChild: { root, child } }) =>
        [root, child].map(({ created }) => expect(created).toHaveStatus(200).toMatchSchema("Memory")),
      "memories.providers-list": ({ providers }) =>
        expect(providers).toHaveStatus(200).atField("data").toBeNonEmpty("array"),
      "memories.parent-id": ({ parentAndChild: { root, child } }) =>
        expect(child.created).atField("parent_id").toEqual(root.id),
      "memories.ancestors": ({ parentAndChild: { root, child } }) => expectAncestors(child.created, root),
      "memories.provider-inherited": ({ parentAndChild: { root, child } }) =>
        expect(child.created).atField("provider").toEqualSameField(root.created),
      "memories.creator-holds-all memories.privileges-field": ({ parentAndChild: { root } }) =>
        expectPrivileges(root.created, PRIVILEGES),
      "memories.list-children": ({ parentAndChild: { child, children } }) =>
        expectOnlyMemoriesListed(children, [child]),
      "memories.granted-omits-same": ({ parentAndChild: { child, granted } }) =>
        expectMemoriesListed(granted, [], [child]),
      "memories.granted-entry-points": ({ parentAndChild: { root, granted } }) => {
        if (root.created.getField("parent_id").value) return skipAssertion("the test memory has a parent_id");
        expectMemoriesListed(granted, [root]);
        expect(findMemoryEntry(granted, root))
          .atField("privileges")
          .toHaveSameMembers(root.created.getField("privileges"));
      },
      "memories.error-not-found": ({ parentAndChild: { unknown } }) => expectNotFound(unknown),
    },
  }),
  defineCheck({
    id: "ME-08",
    title: "Moving a memory under its child returns 422, and DELETE /v1/memories/{id} also deletes its descendants",
    uses: { deletion: deleteParentProbe },
    verifies: {
      "memories.move-cycle-refused": ({ deletion }) => expect(deletion.cycle).toHaveStatus(422),
      "memories.delete": ({ deletion }) => expect(deletion.deleted).toHaveStatus(200),
      "memories.delete-takes-descendants": ({ deletion }) => {
        if (deletion.deleted.ok) expect(deletion.child).toHaveStatus(404);
        else skipAssertion("the DELETE did not return 2xx");
      },
    },
  }),
  defineCheck({
    id: "ME-101",
    title:
      "GET /v1/memories/{id} returns the `name`, `description`, `restricted` and `provider` fields that were sent on creation",
    uses: { tree: memoryTreeProbe, reads: treeReadsProbe },
    verifies: {
      "memories.get": ({ tree, reads }) =>
        NODE_NAMES.map((node) =>
          expect(reads[node]).toHaveStatus(200).toMatchSchema("Memory").atField("id").toEqual(tree[node].id),
        ),
      "memories.client-fields-round-trip": ({ tree, reads }) => {
        for (const node of NODE_NAMES) {
          const { created } = tree[node];
          for (const field of CLIENT_FIELDS.filter((fieldName) => created.requestJson.getField(fieldName).isPresent)) {
            for (const exchange of [created, reads[node]])
              expect(exchange).atField(field).toEqualSameField(created.requestJson);
          }
        }
      },
      "architecture.memory-object-field": ({ reads }) => expect(reads.root).atField("object").toEqual("memory"),
      "memories.timestamps": ({ reads }) => {
        const timestamps = [reads.root.getField("createdAt"), reads.root.getField("updatedAt")];
        for (const timestamp of timestamps.filter(({ isPresent }) => isPresent))
          expect(timestamp).toSatisfy("an integer", Number.isInteger);
      },
    },
  }),
  defineCheck({
    id: "ME-102",
    title: "A Memory object has correct parent_id, ancestors, children.count, records.count and creator privileges",
    uses: { tree: memoryTreeProbe, reads: treeReadsProbe },
    verifies: {
      "memories.parent-id": ({ tree, reads }) => {
        expect(reads.leaf).atField("parent_id").toEqual(tree.left.id);
        const lastAncestor = reads.root.getField("ancestors").getItems().at(-1);
        if (!lastAncestor)
          expect(reads.root)
            .atField("parent_id")
            .toSatisfy("null, as it has no ancestor", (id) => id == null);
      },
      "memories.ancestors": ({ tree, reads }) => {
        expectAncestors(reads.leaf, tree.root, tree.left);
        expect(reads.root).atField("ancestors").notToContain(tree.root.id);
      },
      "memories.counts": ({ reads }) => {
        for (const [node, count] of [
          ["root", 2],
          ["left", 1],
          ["leaf", 0],
        ] as const) {
          expect(reads[node]).atField("children.count").toEqual(count);
        }
        expect(reads.right).atField("records.count").toBeOneOf(0, null);
        // A provider may add records.
        if (reads.leaf.getField("records.count").value !== null)
          expect(reads.leaf).atField("records.count").toBeBetween(1, Infinity);
        else skipAssertion("records.count is null");
      },
      "memories.creator-holds-all memories.privileges-field": ({ reads }) =>
        NODE_NAMES.map((node) => expectPrivileges(reads[node], PRIVILEGES)),
    },
  }),
  defineCheck({
    id: "ME-103",
    title:
      "GET /v1/memories lists the caller's top-level memories, direct children with ?parent=, and all descendants with ?ancestor=",
    uses: { tree: memoryTreeProbe, listings: treeListingsProbe },
    verifies: {
      "memories.list-children": ({ tree: { left, right }, listings }) => {
        expectOnlyMemoriesListed(listings.children, [left, right]);
        expectOnlyMemoriesListed(listings.childless, []);
      },
      "memories.list-descendants": ({ tree: { left, right, leaf }, listings }) =>
        expectOnlyMemoriesListed(listings.descendants, [left, right, leaf]),
      "memories.list-entry-points": ({ tree: { root, left, right, leaf }, listings }) =>
        expectMemoriesListed(listings.entries, root.created.getField("parent_id").value ? [] : [root], [
          left,
          right,
          leaf,
        ]),
    },
  }),
  defineCheck({
    id: "ME-104",
    title: "PUT /v1/memories/{id} updates the `name`, `description` and `restricted` fields",
    uses: { updates: memoryUpdatesProbe },
    verifies: {
      "memories.update": ({ updates: { memory, steps } }) => {
        for (const { exchange, read } of steps) {
          expect(exchange).toHaveStatus(200).atField("id").toEqual(memory.id);
          for (const [field, sent] of exchange.ok ? exchange.requestJson.getEntries() : []) {
            for (const result of [exchange, read]) expect(result).atField(field).toEqual(sent);
          }
        }
      },
    },
  }),
  defineCheck({
    id: "ME-105",
    title: "PUT /v1/memories/{id} with a new parent_id moves the memory with its records and descendants",
    uses: { moved: moveSubtreeProbe },
    verifies: {
      "memories.move": ({ moved }) => {
        const { root, left, right, record } = moved.createdTree;
        for (const exchange of [moved.exchange, moved.left])
          expect(exchange).toHaveStatus(200).atField("parent_id").toEqual(right.id);
        expectAncestors(moved.left, root, right);
        expectAncestors(moved.leaf, root, right, left);
        expectOnlyMemoriesListed(moved.oldParentChildren, [right]);
        expectOnlyMemoriesListed(moved.newParentChildren, [left]);
        expect(moved.record).toHaveStatus(200).atField("id").toEqual(record.id);
      },
    },
  }),
  defineCheck({
    id: "ME-106",
    title: "PUT /v1/memories/{id} with a parent_id that creates a cycle returns 422 memory_invalid and changes nothing",
    uses: { cycles: memoryCycleProbe },
    verifies: {
      "memories.move-cycle-refused": ({ cycles }) => {
        for (const { memory, exchange, read } of cycles) {
          expect(exchange).toHaveError(422, "memory_invalid");
          const parent = read.deriveValue("its parent", read.getField("parent_id").value ?? null);
          expect(parent).toEqual(memory.created.getField("parent_id").value ?? null);
        }
      },
    },
  }),
  defineCheck({
    id: "ME-107",
    title: "DELETE /v1/memories/{id} removes the memory and its descendants, and leaves its sibling",
    uses: { deletion: deleteSubtreeProbe },
    verifies: {
      "memories.delete": ({ deletion: { createdTree, exchange, deletedMemoryRequests, remainingDescendants } }) => {
        expectDeleted(exchange, createdTree.left.id);
        expectNotFound(...deletedMemoryRequests);
        expectMemoriesListed(remainingDescendants, [], [createdTree.left]);
      },
      "memories.delete-takes-descendants": ({
        deletion: { createdTree, descendantReads, remainingDescendants, entries },
      }) => {
        expectNotFound(...descendantReads);
        expectMemoriesListed(remainingDescendants, [createdTree.right], [createdTree.leaf]);
        expectMemoriesListed(entries, [], [createdTree.leaf]);
      },
      "memories.delete-names-removed": ({ deletion: { createdTree, exchange } }) => {
        if (exchange.getField("memories").isPresent)
          expect(exchange).atField("memories").toHaveSameMembers([createdTree.left.id, createdTree.leaf.id]);
        else skipAssertion("the response has no memories field");
      },
    },
  }),
];
