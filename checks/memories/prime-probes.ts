import { defineProbe } from "../support/index.ts";
import { requirePrimeSupport } from "../support/memories/providers.ts";
import { buildHasRecordsPredicate } from "../support/memories/record-lookup.ts";
import { createIsolatedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import { rememberRecord, type TestRecord, waitForNextTimestamp } from "../support/memories/test-record.ts";

const STANDING_ATTRIBUTES = { standing: true };

/** A child memory with two standing records that have different timestamps, and one non-standing record. */
export const primeProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const { provider } = rootMemory;
    const root = await createIsolatedMemory(server, rootMemory, "prime");
    const memory = await createIsolatedMemory(server, rootMemory, "standing", root);
    const olderRecord = await rememberRecord(server, memory, {
      content: "Use metric units.",
      attributes: STANDING_ATTRIBUTES,
    });
    await waitForNextTimestamp(server, olderRecord);
    const newerRecord = await rememberRecord(server, memory, {
      type: "procedure",
      content: "Sign every letter with the depot's name and number.",
      attributes: STANDING_ATTRIBUTES,
    });
    const nonStandingRecord = await rememberRecord(server, memory, { content: "It rained." });
    return {
      provider,
      root,
      memory,
      older: olderRecord,
      newer: newerRecord,
      nonStandingRecord,
      fullBudget: await server.pollUntil(
        `${memory.path}/prime?budget=4000`,
        buildHasRecordsPredicate(...(provider.supportsPrime ? [olderRecord, newerRecord] : [])),
      ),
      minimalBudget: await server.get(`${memory.path}/prime?budget=1`),
      fromRoot: await server.get(`${root.path}/prime`),
    };
  },
});

export const primeDepthProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  changes: { primed: primeProbe },
  async run(server, { rootMemory, primed: { provider, root, memory } }) {
    requirePrimeSupport(provider);
    const grandchild = await createIsolatedMemory(server, rootMemory, "deeper", memory);
    const ancestorRecord = await rememberRecord(server, root, {
      content: "Be brief.",
      attributes: STANDING_ATTRIBUTES,
    });
    const standingFalseRecord = await rememberRecord(server, memory, {
      content: "Use inches.",
      attributes: { standing: false },
    });
    const descendantRecord = await rememberRecord(server, grandchild, {
      content: "Be kind.",
      attributes: STANDING_ATTRIBUTES,
    });
    return {
      ancestorRecord,
      standingFalseRecord,
      descendantRecord,
      fromChild: await server.pollUntil(
        `${memory.path}/prime?budget=4000&depth=1`,
        buildHasRecordsPredicate(descendantRecord),
      ),
      fromRoot: await server.get(`${root.path}/prime?budget=4000&depth=1`),
    };
  },
});

/** Three standing records. Only the second exceeds the 150-token budget. */
export const primeOverBudgetProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    requirePrimeSupport(rootMemory.provider);
    const memory = await createIsolatedMemory(server, rootMemory, "bulky");
    const records: TestRecord[] = [];
    for (const content of ["Use metric units.", "Count every pallet twice. ".repeat(60), "Be brief."]) {
      const previousRecord = records.at(-1);
      if (previousRecord) await waitForNextTimestamp(server, previousRecord);
      records.push(await rememberRecord(server, memory, { content, attributes: STANDING_ATTRIBUTES }));
    }
    return {
      records,
      fullBudget: await server.pollUntil(`${memory.path}/prime?budget=4000`, buildHasRecordsPredicate(...records)),
      smallBudget: await server.get(`${memory.path}/prime?budget=150`),
    };
  },
});
