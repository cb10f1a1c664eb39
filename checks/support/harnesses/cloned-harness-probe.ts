import { skipWithoutCapability } from "../../../src/definition/gates.ts";
import { defineProbe } from "../index.ts";
import { tryCreateHarness } from "./test-harness.ts";

/** A test harness with the base and model of the run's harness. It cannot be the server's default harness. */
export const clonedHarnessProbe = defineProbe({
  notApplicableIf: skipWithoutCapability("harness_management"),
  async run(server) {
    const createExchange = await tryCreateHarness(server, "twin");
    const id = createExchange.getField("id").string;
    return id && server.ownership.isCreatedByRun(id, "harness") ? id : undefined;
  },
});
