import {
  defineCheck,
  type Exchange,
  expect,
  skipAssertion,
  throwInconclusive,
  UNSUPPORTED_ENDPOINT_STATUSES,
} from "../support/index.ts";
import { getRecords, getRecordText, isStated } from "../support/memories/record-lookup.ts";
import type { TestMemory } from "../support/memories/test-memory.ts";
import { FORBIDDEN_WRITE_TEXT, freeQueryProbe, namedQueryProbe, skipIfStatementRejected } from "./queries-probes.ts";

/** A missing endpoint is a failure. Other errors are inconclusive, because the statement may have caused them. */
function expectQuerySucceeded(exchange: Exchange): void {
  skipIfStatementRejected(exchange);
  if (!exchange.ok && !UNSUPPORTED_ENDPOINT_STATUSES.includes(exchange.status))
    throwInconclusive(
      `the memory query returned status ${exchange.status}, possibly because the test query is invalid for this provider. Make the server return 422 memory_invalid for an invalid query`,
      exchange,
    );
  expect(exchange).toHaveStatus(200);
}

function hasRequiredParams(defined: Exchange): boolean {
  return defined.getField("params.required").isPresent;
}

function expectResultsFromMemory(exchange: Exchange, memory: TestMemory): void {
  for (const result of exchange
    .getField("results")
    .getItems()
    .filter((candidate) => candidate.getField("record").isPresent)) {
    expect(result).atField("record.memory_id").toEqual(memory.id);
  }
}

export default [
  defineCheck({
    id: "ME-300",
    title: "A named query can be defined, replaced, listed and run, and returns only records of its memory",
    uses: { query: namedQueryProbe },
    verifies: {
      "memories.query-define": ({ query: { defined } }) => {
        for (const field of ["body", "description", "params.required"])
          expect(defined).toHaveStatus(200).atField(field).toEqualSameField(defined.requestJson);
      },
      "memories.query-list": ({ query: { defined, listed } }) => {
        // A provider may also list built-in queries.
        const entries = listed.getField("data").filterItems("name", "renewals");
        expect(listed.deriveValue("queries named renewals", entries.length)).toHaveStatus(200).toEqual(1);
        for (const entry of hasRequiredParams(defined) ? entries : [])
          expect(entry).atField("params.required").toEqualSameField(defined.requestJson);
      },
      "memories.query-run": ({ query: { runExchange } }) => {
        expectQuerySucceeded(runExchange);
        expect(runExchange).toMatchSchema("MemoryRecall");
      },
      "memories.query-params-mismatch": ({ query }) => {
        if (hasRequiredParams(query.defined))
          query.mismatched.map((exchange) => expect(exchange).toHaveError(422, "memory_invalid"));
        else skipAssertion("the query has no required parameters");
      },
      "memories.query-confined": ({ query: { runExchange, memory } }) => expectResultsFromMemory(runExchange, memory),
    },
  }),
  defineCheck({
    id: "ME-301",
    title: "POST /query returns only records of its memory, and writes nothing unless queries.free.write is true",
    uses: { query: freeQueryProbe },
    verifies: {
      "memories.free-query-run": ({ query: { runExchange } }) => {
        expectQuerySucceeded(runExchange);
        if (runExchange.getField("results.0.record").isPresent) expect(runExchange).toMatchSchema("MemoryRecall");
        else skipAssertion("the query result has no results.0.record");
      },
      "memories.free-query-confined": ({ query: { runExchange, memory } }) =>
        expectResultsFromMemory(runExchange, memory),
      "memories.free-query-read-only": ({ query: { after } }) => {
        if (!after) return skipAssertion("the records were not listed after the query");
        for (const record of getRecords(after)) expect(getRecordText(record)).notToContain(FORBIDDEN_WRITE_TEXT);
        expect(after.getField("data").pluckField("id")).toMeetCondition(
          getRecords(after).filter(isStated).length <= 1,
          "only the record that was written before the queries",
        );
      },
    },
  }),
];
