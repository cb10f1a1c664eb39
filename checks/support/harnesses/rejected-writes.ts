/** Probes for harness writes that the server should reject, and assertions on the rejections. */
import { defineProbe, type Exchange, expect, INVALID_BODY_STATUSES, type Probe, skipAssertion } from "../index.ts";
import { expectHarnessUnchanged, expectListedCount } from "./settings-assertions.ts";
import { buildHarnessBody, type HarnessFields, tryCreateHarness } from "./test-harness.ts";
import { minimalHarnessProbe, updatedHarnessProbe } from "./write-probes.ts";
import { type HarnessUpdate, updateHarness } from "./writes.ts";

interface RejectedCreate {
  exchange: Exchange;
  list: Exchange;
}

/** Sends each of `cases` as a create that should be rejected, then reads the harness list. */
export function defineInvalidCreatesProbe(...cases: HarnessFields[]): Probe<RejectedCreate[]> {
  return defineProbe({
    reads: { control: minimalHarnessProbe },
    async run(server) {
      const exchanges = await Promise.all(cases.map((fields) => tryCreateHarness(server, "refused", fields)));
      const harnessList = await server.get("/v1/harnesses");
      return exchanges.map((exchange) => ({ exchange, list: harnessList }));
    },
  });
}

/** Sends each of `cases` as an update that should be rejected. Each also renames, to expose a partial write. */
export function defineInvalidUpdatesProbe(...cases: HarnessFields[]): Probe<HarnessUpdate[]> {
  return defineProbe({
    changes: { harness: updatedHarnessProbe },
    async run(server, { harness }) {
      const updates = [];
      for (const fields of cases)
        updates.push(await updateHarness(server, harness, await buildHarnessBody(server, "bad", fields)));
      return updates;
    },
  });
}

/** Asserts that each write satisfies `expectRejection` and had no effect. */
export function expectWritesRejected(
  writes: (RejectedCreate | HarnessUpdate)[],
  expectRejection: (exchange: Exchange) => unknown,
): void {
  for (const write of writes) {
    expectRejection(write.exchange);
    if (write.exchange.ok) {
      skipAssertion("the invalid write request returned 2xx");
      continue;
    }
    if ("list" in write) expectListedCount(write.list, "name", write.exchange.requestJson.getField("name").value, 0);
    else expectHarnessUnchanged(write);
  }
}

/** For a rejection whose status and code the protocol does not specify. */
export function expectInvalidBodyStatus(exchange: Exchange): void {
  expect(exchange).toHaveStatus(...INVALID_BODY_STATUSES);
}
