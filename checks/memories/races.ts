/** Requirements that say "at most one", under concurrent requests. A server may reject all but one of them. */

import { buildIdempotencyOptions } from "../support/contracts/idempotency.ts";
import {
  defineCheck,
  defineProbe,
  type Exchange,
  expect,
  requireSuccess,
  skipAssertion,
  throwNotApplicable,
} from "../support/index.ts";
import { expectTimestamp, parseTimestamp } from "../support/memories/record-assertions.ts";
import { listRecords } from "../support/memories/record-listing.ts";
import { findRecord } from "../support/memories/record-lookup.ts";
import { createIsolatedMemory, rootMemoryProbe } from "../support/memories/test-memory.ts";
import { parseCreatedRecord, rememberRecord } from "../support/memories/test-record.ts";
import { sendConcurrently } from "../support/race.ts";
import { buildFact, holdsMemoryProbe, rememberSubject } from "./facts-probes.ts";
import { repeatedGrantProbe, twoAgentsProbe } from "./grants-probes.ts";
import { isUnfinished } from "./observe-probes.ts";

const REQUEST_COUNT = 3;
/** In chronological order, which is the reverse of their order as strings. */
const START_TIMES = ["2024-03-02T08:00:00+09:00", "2024-03-02T01:00:00Z", "2024-03-01T22:00:00-05:00"];
/** The same instant as the last of `START_TIMES`. */
const LAST_START_TIME_IN_UTC = "2024-03-02T03:00:00Z";

const idempotentRaceProbe = defineProbe({
  reads: { rootMemory: rootMemoryProbe },
  async run(server, { rootMemory }) {
    const sendWithOneKey = async (method: string, path: string, json: object): Promise<Exchange[]> => {
      const request = { method, path, json, ...buildIdempotencyOptions(server) };
      const exchanges = await sendConcurrently(server, REQUEST_COUNT, (options) =>
        server.send({ ...request, ...options }),
      );
      return exchanges.filter(({ ok }) => ok);
    };
    const memory = await createIsolatedMemory(server, rootMemory, "raced");
    // The memory is still empty, so no model has input to read.
    const runsPath = `${memory.path}/consolidations`;
    const hasRuns = rootMemory.provider.document.getField("consolidate").value === "runs";
    const runExchanges = hasRuns ? await sendWithOneKey("POST", runsPath, {}) : [];
    const records = await sendWithOneKey("POST", `${memory.path}/records`, {
      type: "note",
      content: "the gate is red.",
    });
    const record = records[0] && parseCreatedRecord(memory, records[0], "memories.remember");
    const revisions = record ? await sendWithOneKey("PATCH", record.path, { content: "the gate is grey." }) : [];
    // Cleanup cannot delete the memory until its consolidations finish.
    if (runExchanges.length > 0)
      await server.pollWithTimeout(
        server.taskTimeoutMs,
        runsPath,
        (listed) => !listed.getField("data").getItems().some(isUnfinished),
      );
    return { runs: runExchanges, records, revisions };
  },
});

const grantRaceProbe = defineProbe({
  reads: { agents: twoAgentsProbe },
  changes: { repeated: repeatedGrantProbe },
  async run(server, { agents, repeated: { memory } }) {
    const { principal } = agents.other;
    const grantsPath = `${memory.path}/grants`;
    const exchanges = await sendConcurrently(server, REQUEST_COUNT, (options) =>
      server.post(grantsPath, { principal, privileges: ["read"] }, options),
    );
    for (const exchange of exchanges.some(({ ok }) => ok) ? [] : exchanges)
      requireSuccess(exchange, "memories.grant-create");
    const isListed = (listed: Exchange): boolean => !listed.ok || listed.text.includes(principal);
    return { principal, listed: requireSuccess(await server.pollUntil(grantsPath, isListed), "memories.grant-list") };
  },
});

/** Three values of one predicate. In any order of arrival, each ends where the next starts. A fourth conflicts with the last. */
const factRaceProbe = defineProbe({
  changes: { holdsMemory: holdsMemoryProbe },
  async run(server, { holdsMemory: { memory, provider } }) {
    const subject = await rememberSubject(server, memory, provider, "Noor Haddad");
    const bodies = START_TIMES.map((time, index) => ({ type: "fact", ...buildFact(subject, `city ${index}`, time) }));
    const exchanges = await sendConcurrently(server, bodies.length, (options, index) =>
      server.post(`${memory.path}/records`, bodies[index], options),
    );
    const facts = [];
    for (const exchange of exchanges)
      facts.push(
        exchange.ok
          ? parseCreatedRecord(memory, exchange, "memories.remember")
          : await rememberRecord(server, memory, exchange.requestJson.value as object),
      );
    const expectedEndTimes = facts.slice(0, -1).map((fact, index) => ({ fact, validTo: START_TIMES[index + 1] ?? "" }));
    const hasExpectedEndTimes = (listed: Exchange): boolean =>
      expectedEndTimes.every(
        ({ fact, validTo }) =>
          parseTimestamp(findRecord(listed, fact).getField("time.valid_to")) === Date.parse(validTo),
      );
    return {
      expectedEndTimes,
      last: facts.at(-1),
      listed: requireSuccess(await listRecords(server, memory, { until: hasExpectedEndTimes }), "memories.record-list"),
      conflicting: await rememberRecord(server, memory, buildFact(subject, "another city", LAST_START_TIME_IN_UTC)),
    };
  },
});

function expectSameField([first, ...others]: Exchange[], field: string): void {
  if (!first || others.length === 0) skipAssertion("fewer than 2 of the concurrent requests returned 2xx");
  else for (const exchange of others) expect(exchange).atField(field).toEqualSameField(first);
}

export default [
  defineCheck({
    id: "ME-665",
    title: "Concurrent memory writes with one Idempotency-Key create one record, one version and one consolidation",
    uses: { race: idempotentRaceProbe },
    verifies: {
      "memories.idempotency-key memories.idempotency-key-always": ({ race: { runs, records, revisions } }) => {
        if ([runs, records, revisions].every(({ length }) => length < 2))
          throwNotApplicable("the server rejects a write while another with its Idempotency-Key is in progress");
        expectSameField(records, "id");
        expectSameField(revisions, "version");
        expectSameField(runs, "id");
      },
    },
  }),

  defineCheck({
    id: "ME-666",
    title: "Concurrent POST /grants for one principal leave one grant",
    uses: { race: grantRaceProbe },
    verifies: {
      "memories.grant-replaces": ({ race: { principal, listed } }) => {
        const grantCount = listed.getField("data").filterItems("principal", principal).length;
        expect(listed.deriveValue("grants to the principal", grantCount)).toEqual(1);
      },
    },
  }),

  defineCheck({
    id: "ME-667",
    title:
      'Concurrent POST /records of facts with `holds: "one"` leave only one value valid at any time, even if valid_from uses different UTC offsets',
    uses: { race: factRaceProbe },
    verifies: {
      "memories.holds-ends-earlier": ({ race: { expectedEndTimes, listed } }) => {
        for (const { fact, validTo } of expectedEndTimes)
          expectTimestamp(findRecord(listed, fact).getField("time.valid_to"), validTo);
      },
      "memories.holds-same-instant-conflicts": ({ race: { last, conflicting } }) =>
        expect(conflicting.written).atField("conflicts").toEqual([last?.id]),
    },
  }),
];
