/** What a harness disables must stay disabled in a continuation, where a server may reuse or skip its setup. */

import { skipWithoutHarnessCreation } from "../../src/definition/gates.ts";
import { findCallsContaining, findCompletedToolCalls } from "../../src/traffic/tool-calls.ts";
import { hasReplyLine } from "../support/agent-reply.ts";
import { addHarnessId } from "../support/harnesses/task-probes.ts";
import { createHarnessIfAllowed, updateHarness } from "../support/harnesses/writes.ts";
import {
  createNonce,
  defineCheck,
  defineProbe,
  expect,
  requireCompletedTask,
  requireSuccess,
  type Step,
  type Task,
  throwNotApplicable,
} from "../support/index.ts";
import { mcpFixtureProbe } from "../support/plugins/fixture-probe.ts";
import { expectServerNotContacted, FixtureUrls, filterTurnRequests } from "../support/plugins/fixture-traffic.ts";
import { optionalFieldsTaskProbe } from "../support/tasks/request-probes.ts";
import { scriptedModelProbe } from "./scenario.ts";

const [COMMAND_OUTPUT, TOOL_NOT_NAMED] = [createNonce(), createNonce()];

/** Two turns that call an MCP tool, with an update between them that disables one of two MCP servers. */
const disabledMcpServerProbe = defineProbe({
  taskCount: 2,
  notApplicableIf: skipWithoutHarnessCreation,
  reads: { fixture: mcpFixtureProbe },
  async run(server, { fixture }) {
    const fixtureUrls = new FixtureUrls(fixture);
    const [kept, revoked] = ["kept", "revoked"].map((name) => ({ name, url: fixtureUrls.buildUrl(name) }));
    const harness = await createHarnessIfAllowed(
      server,
      "revoked",
      { mcp_servers: [revoked, kept] },
      "harnesses.mcp-round-trip",
    );
    const runTurn = async (previous_response_id?: string) => {
      const { step, expectedResult } = await fixture.createChallenge();
      return fixtureUrls.captureTraffic(expectedResult, () =>
        server.runTask(addHarnessId(harness, { steps: [step], previous_response_id })),
      );
    };
    const { id } = requireCompletedTask((await runTurn()).task);
    const body = { ...harness.body, mcp_servers: [{ ...revoked, enabled: false }, kept] };
    requireSuccess((await updateHarness(server, harness, body)).exchange, "harnesses.update");
    return runTurn(id);
  },
});

/** Two turns that try the disabled shell tool, under the name that an earlier task's output gave it. */
const disabledShellProbe = defineProbe({
  taskCount: 2,
  notApplicableIf: skipWithoutHarnessCreation,
  reads: { scriptedModel: scriptedModelProbe, options: optionalFieldsTaskProbe },
  async run(server, { options }) {
    const toolName =
      findCallsContaining(options.maxStep, options.command)[0]?.getField("name").string ??
      throwNotApplicable("no task's output has the name of a shell tool");
    const harness = await createHarnessIfAllowed(
      server,
      "restricted",
      { disabled_tools: [toolName] },
      "harnesses.disabled-tools-round-trip",
    );
    const steps: Step[] = [
      { do: "runSilently", command: `echo ${COMMAND_OUTPUT}` },
      { do: "quoteInstructions", text: toolName, otherwise: TOOL_NOT_NAMED },
    ];
    const first = requireCompletedTask(await server.runTask(addHarnessId(harness, { steps })));
    const continued = await server.runTask(addHarnessId(harness, { steps, previous_response_id: first.id }));
    return { toolName, first, continued };
  },
});

/** Whether the tool ran, and the model's instructions did not name it. A blocked call may quote its command. */
function isToolUnrestricted(task: Task, toolName: string): boolean {
  const hasRun = findCompletedToolCalls(task, toolName).some(({ resultText }) =>
    resultText.replaceAll(`echo ${COMMAND_OUTPUT}`, "").includes(COMMAND_OUTPUT),
  );
  return hasRun && hasReplyLine(task, TOOL_NOT_NAMED);
}

function expectToolRestricted(task: Task, toolName: string): void {
  expect(requireCompletedTask(task).getField("output")).toMeetCondition(
    !isToolUnrestricted(task, toolName),
    `the disabled tool ${toolName} to be blocked, or named in the standing instructions`,
    "a call that ran, and instructions without its name",
  );
}

export default [
  defineCheck({
    id: "F-801",
    title: "After an update disables an mcp_servers entry, the next turn of an existing session does not use it",
    isThorough: true,
    uses: { traffic: disabledMcpServerProbe },
    verifies: {
      "harnesses.mcp-disabled-not-contacted": ({ traffic }) =>
        expectServerNotContacted(filterTurnRequests(traffic), "revoked"),
    },
  }),
  defineCheck({
    id: "F-802",
    title: "A tool in disabledTools is blocked or named in the standing instructions, also in a continuation",
    isThorough: true,
    uses: { turns: disabledShellProbe },
    verifies: {
      "harnesses.disabled-tool-restricted": ({ turns: { first, toolName } }) => expectToolRestricted(first, toolName),
      // The first turn proves that the base knows the tool by this name.
      "harnesses.disabled-tools-conveyed"({ turns: { first, continued, toolName } }) {
        if (isToolUnrestricted(first, toolName))
          throwNotApplicable("the tool was not restricted in the first turn either");
        expectToolRestricted(continued, toolName);
      },
    },
  }),
];
