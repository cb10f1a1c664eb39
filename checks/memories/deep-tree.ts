import { defineCheck, expect, skipAssertion } from "../support/index.ts";
import {
  expectAncestors,
  expectNotFound,
  expectOnlyMemoriesListed,
  hasNextPage,
} from "../support/memories/memory-assertions.ts";
import { expectRecordsUnlessPartial, isPartial } from "../support/memories/record-assertions.ts";
import { findRecord } from "../support/memories/record-lookup.ts";
import { deepTreeDeleteProbe, deepTreeMoveProbe, deepTreeProbe, deepTreeReadsProbe } from "./deep-tree-probes.ts";

const NO_SIGNAL_REASON = "the provider declares no recall signal";

export default [
  defineCheck({
    id: "ME-655",
    title:
      "In a memory tree 12 levels deep, the `ancestors` field, the ?ancestor= filter, /recall, /graph and /prime all cover the deepest level",
    uses: { tree: deepTreeProbe, reads: deepTreeReadsProbe },
    verifies: {
      "memories.ancestors": ({ tree: { root, chain }, reads }) =>
        expectAncestors(reads.leaf, root, ...chain.slice(0, -1)),
      "memories.list-descendants": ({ tree: { chain }, reads: { descendants } }) =>
        hasNextPage(descendants)
          ? skipAssertion("the memory listing has more than one page")
          : expectOnlyMemoriesListed(descendants, chain),
      "memories.graph-whole": ({ tree: { record }, reads }) => expectRecordsUnlessPartial(reads.graph, [record]),
      "memories.recall-subtree": ({ tree: { record }, reads: { recalls } }) =>
        recalls ? expectRecordsUnlessPartial(recalls.unlimited, [record]) : skipAssertion(NO_SIGNAL_REASON),
      "memories.recall-depth": ({ tree: { record }, reads: { recalls } }) => {
        if (!recalls || !findRecord(recalls.unlimited, record).isPresent)
          return skipAssertion("recall without depth did not return the record");
        for (const exchange of [recalls.atDepth, recalls.aboveDepth]) {
          if (!exchange.ok || isPartial(exchange)) skipAssertion("the recall with depth was rejected or is degraded");
          else if (exchange === recalls.atDepth) expectRecordsUnlessPartial(exchange, [record]);
          else expectRecordsUnlessPartial(exchange, [], [record]);
        }
      },
      "memories.prime-depth": ({ tree: { record }, reads: { primed } }) =>
        primed?.ok
          ? expectRecordsUnlessPartial(primed, [record])
          : skipAssertion("priming is unsupported or did not return 2xx"),
    },
  }),

  defineCheck({
    id: "ME-656",
    title:
      "A memory 12 levels deep inherits a grant from the top, and moving its subtree updates its ancestors, access and recall results",
    uses: { tree: deepTreeProbe, moved: deepTreeMoveProbe },
    verifies: {
      "memories.default-must-be-writable": ({ moved: { inherited, movedAway } }) => {
        expect(inherited).toHaveSuccessStatus();
        expect(movedAway).toHaveClientErrorStatus();
      },
      "memories.move": ({ tree: { chain, record }, moved: { newRoot, leaf, recalls } }) => {
        expectAncestors(leaf, newRoot, ...chain.slice(0, -1));
        if (!recalls) return skipAssertion(NO_SIGNAL_REASON);
        expectRecordsUnlessPartial(recalls.fromOldRoot, [], [record]);
        expectRecordsUnlessPartial(recalls.fromNewRoot, [record]);
      },
    },
  }),

  defineCheck({
    id: "ME-657",
    title:
      "In a memory tree 12 levels deep, moving the top memory under the deepest returns 422, and deleting the top memory deletes the deepest",
    uses: { deletion: deepTreeDeleteProbe },
    verifies: {
      "memories.move-cycle-refused": ({ deletion }) => expect(deletion.cycle).toHaveError(422, "memory_invalid"),
      "memories.delete-takes-descendants": ({ deletion }) => expectNotFound(...deletion.reads),
    },
  }),
];
