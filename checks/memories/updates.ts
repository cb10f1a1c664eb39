/** Updates that omit a field, or set it to an empty value. */

import { METACHARACTER_TEXT, MULTIBYTE_TEXT } from "../support/boundary-values.ts";
import { expectUnchanged } from "../support/contracts/unchanged.ts";
import { expectOtherFieldsUnchanged, expectUpdateApplied, runUpdateRoundTrip } from "../support/contracts/update.ts";
import { isInputRejected } from "../support/errors/rejections.ts";
import { defineCheck, defineProbe, type Exchange, expect, markOptional, skipAssertion } from "../support/index.ts";
import { findMemoryEntry } from "../support/memories/memory-assertions.ts";
import { requireSupported } from "../support/memories/record-assertions.ts";
import { getReferenceTargets } from "../support/memories/record-lookup.ts";
import { buildReference, rememberRecord, reviseRecord } from "../support/memories/test-record.ts";
import { referenceEdgeCasesProbe } from "./graph-probes.ts";
import { settingsWritesProbe } from "./harness-probes.ts";
import { buildChildrenPath, moveSubtreeProbe } from "./tree-probes.ts";

/** Renames a restricted child that has been moved, clears its description, and moves it to the top of the tree. */
const childUpdatesProbe = defineProbe({
  changes: { moved: moveSubtreeProbe },
  async run(
    server,
    {
      moved: {
        createdTree: { left: parent, leaf: memory },
      },
    },
  ) {
    const updatedFields = { name: server.createResourceName("renamed") };
    const renameRoundTrip = await runUpdateRoundTrip(server, {
      views: [
        { path: memory.path },
        {
          path: buildChildrenPath(parent),
          select: (listing: Exchange) => findMemoryEntry(listing, memory),
          isPartial: true,
        },
      ],
      changes: updatedFields,
      send: () => server.put(memory.path, updatedFields),
    });
    const descriptions = [];
    for (const description of [`${MULTIBYTE_TEXT} ${METACHARACTER_TEXT} `.repeat(8).trim(), ""])
      descriptions.push(await server.put(memory.path, { description }));
    return {
      parent,
      renamed: renameRoundTrip,
      descriptions,
      detached: await server.put(memory.path, { parent_id: null }),
    };
  },
});

/** Revises only a note's title, then removes its references. */
const partialRevisionsProbe = defineProbe({
  changes: { edgeCases: referenceEdgeCasesProbe },
  async run(server, { edgeCases: { memory, first } }) {
    const record = await rememberRecord(server, memory, {
      type: "note",
      content: "she rows on sundays.",
      attributes: { club: "north" },
      references: [buildReference("cites", first)],
    });
    return {
      record,
      retitled: requireSupported(await reviseRecord(server, record, { title: "rowing" }), "revision"),
      unlinked: await reviseRecord(server, record, { content: "she rows.", references: [] }),
    };
  },
});

export default [
  defineCheck({
    id: "ME-675",
    title:
      "PUT /v1/memories/{id} leaves omitted fields unchanged, and clears a field that is sent as an empty string or null",
    uses: { updates: childUpdatesProbe },
    verifies: {
      "memories.update": ({ updates: { renamed, descriptions } }) => {
        expectUpdateApplied(renamed);
        expectOtherFieldsUnchanged(renamed, ["restricted", "parent_id"]);
        for (const exchange of descriptions) {
          const sentDescription = exchange.requestJson.getField("description");
          if (isInputRejected(exchange)) skipAssertion("the server rejected the description");
          else if (sentDescription.value)
            expect(exchange).toHaveStatus(200).atField("description").toEqual(sentDescription);
          else expect(exchange).toHaveStatus(200).atField("description").toBeEmptyOrAbsent();
        }
      },
      "memories.move": ({ updates: { parent, detached } }) => {
        // A server may reject a new root, or put it under a memory of its own.
        if (!detached.ok) return skipAssertion("the PUT with parent_id null did not return 2xx");
        expect(detached.deriveValue("its parent", detached.getField("parent_id").value ?? null)).notToEqual(parent.id);
      },
      "memories.omitted-fields-kept": ({ updates: { renamed } }) =>
        expectOtherFieldsUnchanged(renamed, ["description"]),
    },
  }),

  defineCheck({
    id: "ME-676",
    title:
      "PATCH /records/{id} with an empty `references` array removes the references, and an update leaves omitted fields unchanged",
    uses: { revisions: partialRevisionsProbe, settings: markOptional(settingsWritesProbe) },
    verifies: {
      "memories.revise": ({ revisions: { unlinked } }) =>
        expect(getReferenceTargets(unlinked, "cites")).toHaveStatus(200).toEqual([]),
      "memories.omitted-fields-kept": ({ revisions: { record, retitled }, settings }) => {
        if (retitled.ok)
          expectUnchanged(record.written, retitled, ["content", "attributes.club", "references.0.record_id"]);
        else skipAssertion("the revision of the title did not return 2xx");
        const lastRead = settings?.unwritable.at(-1)?.read;
        if (settings && lastRead)
          expectUnchanged(lastRead, settings.widenedAccess.read, ["default_memory_id", "observe"]);
        else skipAssertion("the harness's memory settings were not written");
      },
    },
  }),
];
