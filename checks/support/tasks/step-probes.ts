import { CHAIN_DONE, TOOL_NAMES } from "../../../fixture/mcp/contract.ts";
import { skipWithoutHarnessCreation } from "../../../src/definition/gates.ts";
import { addHarnessId } from "../harnesses/task-probes.ts";
import { createHarnessIfAllowed } from "../harnesses/writes.ts";
import { createNonce, defineProbe, type Step } from "../index.ts";
import { mcpFixtureProbe } from "../plugins/fixture-probe.ts";
import { FixtureUrls } from "../plugins/fixture-traffic.ts";

function buildToolChainStep(): Step {
  return {
    do: "callToolUntil",
    tool: TOOL_NAMES.steps,
    arguments: JSON.stringify({ nonce: createNonce() }),
    until: CHAIN_DONE,
  };
}

/** A task with `max_step: 1` that needs two of the fixture's tool chains, which exceeds the allowed overshoot. */
export const stepBudgetTaskProbe = defineProbe({
  taskCount: 1,
  notApplicableIf: skipWithoutHarnessCreation,
  reads: { fixture: mcpFixtureProbe },
  async run(server, { fixture }) {
    const fixtureUrls = new FixtureUrls(fixture);
    const mcp_servers = [{ name: "chain", url: fixtureUrls.buildUrl("chain"), transport: "http", enabled: true }];
    const harness = await createHarnessIfAllowed(server, "step-budget", { mcp_servers }, "harnesses.mcp-round-trip");
    const fields = addHarnessId(harness, { steps: [buildToolChainStep(), buildToolChainStep()], max_step: 1 });
    return fixtureUrls.captureTraffic(CHAIN_DONE, () =>
      server.runTask(fields, { requirementId: "tasks.max-step-accepted" }),
    );
  },
});
