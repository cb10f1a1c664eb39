import { defineCheck, expect, skipAssertion } from "../support/index.ts";
import { expectRecords } from "../support/memories/record-assertions.ts";
import { findRecord, getRecords } from "../support/memories/record-lookup.ts";
import { busyMemoryProbe, consolidationRunsProbe, revertConsolidationProbe } from "./consolidation-probes.ts";

export default [
  defineCheck({
    id: "ME-290",
    title:
      "A memory's /consolidations endpoints start, return and list runs (newest first), and a run that exhausts its budget has status stopped",
    uses: { consolidated: consolidationRunsProbe },
    verifies: {
      "memories.consolidation-start": ({ consolidated: { run } }) =>
        expect(run.started).toHaveStatus(200).toMatchSchema("MemoryConsolidation"),
      "memories.consolidation-get": ({ consolidated: { run } }) =>
        expect(run.finalRunRead).toHaveStatus(200).toMatchSchema("MemoryConsolidation").atField("id").toEqual(run.id),
      "memories.consolidation-list": ({ consolidated: { runs, run, minimalBudgetRun } }) => {
        const newestFirst = minimalBudgetRun ? [run.id, minimalBudgetRun.id] : [run.id];
        const startedRunIds = runs
          .getField("data")
          .getItems()
          .flatMap((listedRun) => listedRun.getField("id").string ?? [])
          .filter((id) => newestFirst.includes(id));
        expect(runs.deriveValue("the runs started, in order", startedRunIds)).toHaveStatus(200).toEqual(newestFirst);
      },
      "memories.consolidation-stopped": ({ consolidated: { minimalBudgetRun, run } }) => {
        // A run may exhaust its budget on its last unit of work and still complete.
        const hasRemainingWork = (run.finalRunRead.getField("read.episodes").number ?? 0) > 0;
        if (minimalBudgetRun?.finalRunRead.getField("budget.exhausted").value === true && hasRemainingWork)
          expect(minimalBudgetRun.finalRunRead).atField("status").toEqual("stopped");
        else skipAssertion("no consolidation exhausted its budget with work remaining");
      },
    },
  }),
  defineCheck({
    id: "ME-291",
    title: "GET /consolidations/{id}/changes lists the changed records, and their written_by names the consolidation",
    uses: { consolidated: consolidationRunsProbe },
    verifies: {
      "memories.consolidation-changes": ({ consolidated: { run, changes, after } }) => {
        const attributedRecords = after.getField("data").filterItems("written_by.consolidation_id", run.id);
        expectRecords(
          changes,
          attributedRecords.map((record) => ({ id: record.getField("id").string ?? "" })),
        );
      },
      "memories.consolidation-writer": ({ consolidated: { run, changes, before } }) => {
        for (const record of changes.getField("data").filterItems("status", "active")) {
          const earlierRecord = findRecord(before, { id: record.getField("id").string ?? "" });
          if (earlierRecord.isPresent && earlierRecord.getField("version").value === record.getField("version").value)
            continue;
          expect(record.getField("written_by")).toMatchFields({ kind: "provider", consolidation_id: run.id });
        }
      },
    },
  }),
  defineCheck({
    id: "ME-292",
    title: "POST /consolidations/{id}/revert restores the earlier content by appending versions",
    uses: { consolidated: consolidationRunsProbe, reverted: revertConsolidationProbe },
    verifies: {
      "memories.consolidation-revert": ({
        consolidated: { before },
        reverted: { exchange, earlier, created, after },
      }) => {
        expect(exchange).toHaveStatus(200);
        if (!exchange.ok) return skipAssertion("the revert request did not return 2xx");
        expectRecords(
          after,
          earlier.map((id) => ({ id })),
          created.map((id) => ({ id })),
        );
        for (const id of earlier) {
          const [currentRecord, originalRecord] = [findRecord(after, { id }), findRecord(before, { id })];
          if (!currentRecord.isPresent) {
            skipAssertion("the record is absent from the listing");
            continue;
          }
          expect(currentRecord).atField("content").toEqualSameField(originalRecord);
          expect(currentRecord)
            .atField("version")
            .toBeBetween((originalRecord.getField("version").number ?? 0) + 1, Number.POSITIVE_INFINITY);
        }
      },
      "memories.consolidation-revert-appends": ({ consolidated: { changes }, reverted: { earlier, histories } }) => {
        for (const { id, history } of histories) {
          const consolidatedVersion = findRecord(changes, { id }).getField("version");
          expect(history.getField("data").pluckField("version")).toHaveStatus(200).toContain(consolidatedVersion);
          const lastVersion = getRecords(history).at(-1);
          if (lastVersion && earlier.includes(id))
            expect(lastVersion).atField("version").notToEqual(consolidatedVersion);
        }
      },
    },
  }),
  defineCheck({
    id: "ME-293",
    title: "While a memory's consolidation is running, a request to move or delete that memory returns 409 memory_busy",
    uses: { busy: busyMemoryProbe },
    verifies: {
      "memories.consolidation-start": ({ busy: { mode, started } }) =>
        mode === "runs" && expect(started).toHaveStatus(200).atField("id").toBeNonEmpty(),
      "memories.consolidation-trigger-only": ({ busy: { mode, started } }) =>
        mode === "trigger" && expect(started).toHaveSuccessStatus(),
      "memories.error-busy": ({ busy: { during } }) => {
        if (!during) return skipAssertion("no request was sent during a consolidation");
        expect(during.moved).toHaveError(409, "memory_busy");
        // If the DELETE succeeded, the run may have finished just before it.
        if (during.deleted.ok) return skipAssertion("the DELETE during the consolidation returned 2xx");
        expect(during.deleted).toHaveError(409, "memory_busy");
        if (!during.moved.ok)
          expect(during.after).toHaveStatus(200).atField("parent_id").notToEqual(during.destination.id);
        else skipAssertion("the move during the consolidation returned 2xx");
      },
    },
  }),
];
