/**
 * Prints one line of verdicts for the clean server and for each defect and variant, without titles or messages.
 * A refactoring must leave the output identical. Arguments `INDEX COUNT` print one shard of it.
 */
import type { Check } from "../src/definition/check.ts";
import { getRequirement } from "../src/protocol/requirements.ts";
import { runAgainstReferenceServer } from "../src/prove/reference-run.ts";
import { SUITE } from "../src/prove/suite.ts";
import type { ServerPatchSet } from "../stubs/patches/index.ts";

const [shardIndex = 0, shardCount = 1] = process.argv.slice(2).map(Number);
const cleanServer: ServerPatchSet = { id: "clean", violatedRequirements: [], patches: [] };

function selectChecks(server: ServerPatchSet): readonly Check[] {
  if (server === cleanServer) return SUITE.checks;
  const requirements = server.violatedRequirements.map(getRequirement);
  return SUITE.checks.filter(
    ({ requirements: rules }) =>
      rules[0].chapter === server.chapter || rules.some((requirement) => requirements.includes(requirement)),
  );
}

async function collectVerdicts(server: ServerPatchSet): Promise<unknown[]> {
  const report = await runAgainstReferenceServer(selectChecks(server), server.patches);
  return [
    report.verdict,
    report.agent_tasks,
    report.checks.map(({ id, outcome, skip_kind, findings }) => [
      id,
      skip_kind ?? outcome,
      findings.map(({ cause }) => cause),
    ]),
    report.advisories.map(({ check, cause }) => [check, cause]),
  ];
}

for (const [index, server] of [cleanServer, ...SUITE.defects, ...SUITE.variants].entries()) {
  if (index % shardCount !== shardIndex) continue;
  console.log(JSON.stringify([server.id, ...(await collectVerdicts(server).catch((error: Error) => [error.name]))]));
}
