import { skipWithoutCapability, skipWithoutHarnessCreation } from "../../src/definition/gates.ts";
import { isRejectedByPolicy } from "../support/errors/rejections.ts";
import { addHarnessId } from "../support/harnesses/task-probes.ts";
import { defineProbe, requireCompletedTask, requireSuccess, throwInconclusive } from "../support/index.ts";
import { FIXTURE_SETUP_HINT, mcpFixtureProbe } from "../support/plugins/fixture-probe.ts";
import { configuredTaskProbe } from "./configured-task-probes.ts";
import { NEWLY_ENABLED_SERVERS, READ_MANIFEST_STEPS, reconfigureHarness } from "./updated-configuration.ts";

/** The result of `configuredTaskProbe`, provided that its harness was configured with the fixture. */
export const harnessMcpTaskProbe = defineProbe({
  notApplicableIf: skipWithoutHarnessCreation,
  reads: { fixture: mcpFixtureProbe, configured: configuredTaskProbe },
  async run(_, { configured: { fixtureTraffic, mcpConfiguration, harness } }) {
    const { updateExchange, ...servers } =
      mcpConfiguration ?? throwInconclusive(`the MCP fixture did not start. ${FIXTURE_SETUP_HINT}`);
    if (fixtureTraffic) return { ...fixtureTraffic, ...servers, harness };
    if (!isRejectedByPolicy(updateExchange)) requireSuccess(updateExchange, "harnesses.mcp-round-trip");
    return throwInconclusive(`the server rejects the fixture's URL. ${FIXTURE_SETUP_HINT}`, updateExchange);
  },
});

/**
 * A second turn of that session, after an update that adds an MCP server, which a connection of the first turn cannot
 * serve. Runs only with the plugins capability, whose specification states that servers are connected on every turn.
 */
export const harnessMcpLaterTaskProbe = defineProbe({
  taskCount: 1,
  notApplicableIf: skipWithoutCapability("plugins"),
  reads: { fixture: mcpFixtureProbe },
  changes: { first: harnessMcpTaskProbe },
  async run(server, { fixture, first: { task, harness, entries, fixtureUrls } }) {
    const previousId = requireCompletedTask(task).id;
    await reconfigureHarness(server, harness, { entries, fixtureUrls });
    const { step, expectedResult } = await fixture.createChallenge();
    const fields = addHarnessId(harness, { steps: [...READ_MANIFEST_STEPS, step] });
    return fixtureUrls.captureConnections(expectedResult, NEWLY_ENABLED_SERVERS, (firstTask) =>
      server.runTask(
        { ...fields, previous_response_id: firstTask?.id ?? previousId },
        { requirementId: "sessions.continue" },
      ),
    );
  },
});
