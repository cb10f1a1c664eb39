import { Command } from "commander";
import { parseNonNegativeNumber } from "../src/cli/flags.ts";
import { SUITE } from "../src/prove/suite.ts";
import type { ServerPatchSet } from "../stubs/patches/index.ts";
import { AUDITED_DEFECTS, runDefectTrial, runVariantTrial } from "./prove-capture/trial.ts";

const program = new Command("npm run prove:capture --")
  .description(
    "Verifies that a run's HAR and the proxy show each defect that an audit catches live, and fail no variant.",
  )
  .argument("[selectors...]", "defects, variants, either with a chapter (variants/tasks), or ids; by default all")
  .option("--max-checks <n>", "run a seeded sample of this many checks of a variant's chapter", parseNonNegativeNumber)
  .parse();
const selectors = program.args;
const { maxChecks } = program.opts<{ maxChecks?: number }>();

function isDefect({ violatedRequirements }: ServerPatchSet): boolean {
  return violatedRequirements.length > 0;
}

function listSelectors(server: ServerPatchSet): string[] {
  const group = isDefect(server) ? "defects" : "variants";
  return [server.id, group, `${group}/${server.chapter}`];
}

const servers = [...AUDITED_DEFECTS, ...SUITE.variants].filter(
  (server) => selectors.length === 0 || listSelectors(server).some((selector) => selectors.includes(selector)),
);
const unknownSelector = selectors.find((selector) => !servers.flatMap(listSelectors).includes(selector));
if (unknownSelector) program.error(`error: "${unknownSelector}" selects no variant and no defect of an audit`);

let [caughtLiveCount, failedCount] = [0, 0];
for (const server of servers) {
  const trial = isDefect(server) ? runDefectTrial(server) : runVariantTrial(server, maxChecks);
  const { isCaughtLive, errors } = await trial.catch((error: Error) => ({
    isCaughtLive: false,
    errors: [`${error.stack}`],
  }));
  caughtLiveCount += Number(isCaughtLive);
  failedCount += Number(errors.length > 0);
  const status = errors.length > 0 ? "FAIL" : isDefect(server) && !isCaughtLive ? "n/a " : "ok  ";
  console.log([`${status} ${server.id}`, ...errors].join("\n       "));
}
const defectCount = servers.filter(isDefect).length;
console.log(`${defectCount} defects, of which an audit caught ${caughtLiveCount} live, and the rest are n/a`);
console.log(`${servers.length - defectCount} variants\n${failedCount} failed`);
process.exitCode = Number(failedCount > 0);
