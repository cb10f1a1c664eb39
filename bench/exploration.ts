/** Explores every model of the server at `$URL`, with the budget multiplied by the argument, and prints the report. */
import { buildModelChecks } from "../checks/models/index.ts";
import { buildExplorationBudget } from "../src/explore/budget.ts";
import { runChecks } from "../src/runner/run.ts";

const { URL: url = "", UHP_API_KEY: apiKey, UHP_SECOND_API_KEY: secondApiKey } = process.env;
const checks = buildModelChecks(buildExplorationBudget(Number(process.argv[2])));
const report = await runChecks(checks, { url, apiKey, secondApiKey, class: "full", thorough: true, seed: 1 });
console.log(JSON.stringify(report));
