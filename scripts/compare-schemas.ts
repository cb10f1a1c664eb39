/** Verifies that the suite's schemas accept and reject the same values as the official ones. See docs/contributing/schemas.md. */
import { Command } from "commander";
import { ENDPOINTS } from "../src/protocol/endpoints.ts";
import { resolveSchemaVersion } from "../src/protocol/schemas/builders.ts";
import { SCHEMAS } from "../src/protocol/schemas/index.ts";
import { type SchemaName, validateAgainstSchema } from "../src/protocol/validate.ts";
import { NEWEST_VERSION, PROTOCOL_VERSIONS, type Version } from "../src/protocol/versions.ts";
import { DIFFERENCES } from "./compare-schemas/differences.ts";
import { createValidator, type Definitions, readDefinitions, readOperations } from "./compare-schemas/official.ts";
import { generateSamples } from "./compare-schemas/samples.ts";

type OutcomeCounts = { accepted: number; rejected: number; deliberate: number; unexplained: number };

const NAMES = Object.keys(SCHEMAS) as SchemaName[];
const valuesOfDifference = new Map(DIFFERENCES.map((difference) => [difference, 0]));

function reportError(problem: string): void {
  console.error(problem);
  process.exitCode = 1;
}

/** Samples have the newest fields in every version, which shows that an older one leaves them unchecked. */
async function* generateSchemaSamples(name: SchemaName, newest: Definitions): AsyncGenerator<unknown> {
  yield* generateSamples({ $ref: name }, newest);
  yield* generateSamples(resolveSchemaVersion(SCHEMAS[name], NEWEST_VERSION));
}

async function compareVersion(
  version: Version,
  definitions: Definitions,
  newest: Definitions,
): Promise<Record<string, OutcomeCounts>> {
  const differences = DIFFERENCES.filter(({ since = version }) => since <= version);
  const official = createValidator(definitions, []);
  const edited = createValidator(definitions, differences);
  const leaveOneOutValidators = differences.map((difference, index) => ({
    difference,
    isValid: createValidator(definitions, differences.toSpliced(index, 1)),
  }));

  function compareValue(name: SchemaName, value: unknown): keyof OutcomeCounts {
    const accepted = validateAgainstSchema(name, version, value).length === 0;
    if (accepted !== edited(name, value)) return "unexplained";
    if (accepted === official(name, value)) return accepted ? "accepted" : "rejected";
    for (const { difference, isValid } of leaveOneOutValidators) {
      if (!isValid(name, value)) valuesOfDifference.set(difference, (valuesOfDifference.get(difference) ?? 0) + 1);
    }
    return accepted ? "deliberate" : "unexplained";
  }

  const countsBySchema: Record<string, OutcomeCounts> = {};
  for (const name of NAMES.filter((name) => name in definitions)) {
    const outcomeCounts = { accepted: 0, rejected: 0, deliberate: 0, unexplained: 0 };
    for await (const value of generateSchemaSamples(name, newest)) {
      const outcome = compareValue(name, value);
      if (outcome === "unexplained" && !outcomeCounts.unexplained)
        reportError(`${version} ${name}: ${JSON.stringify(value)}`);
      outcomeCounts[outcome]++;
    }
    if (!outcomeCounts.accepted || !outcomeCounts.rejected)
      reportError(`${version} ${name}: the samples all got one verdict`);
    countsBySchema[name] = outcomeCounts;
  }
  return countsBySchema;
}

function compareEndpoints(directory: string): void {
  const operations = readOperations(directory);
  for (const { route, since, success, response } of operations) {
    const suiteEndpoint = ENDPOINTS.find((endpoint) => endpoint.route === route);
    const schemaAgrees =
      !suiteEndpoint?.schema || response.startsWith("{") || response.split("|").includes(suiteEndpoint.schema);
    const agrees =
      suiteEndpoint?.since === since &&
      success.every((status) => suiteEndpoint.success.includes(status)) &&
      schemaAgrees;
    if (!agrees) reportError(`${route}: our endpoint table disagrees`);
  }
  console.log(`\n${operations.length} operations compared with the endpoint table`);
}

async function main(directory: string): Promise<void> {
  const newest = readDefinitions(directory, NEWEST_VERSION);
  for (const version of PROTOCOL_VERSIONS) {
    console.log(`\n${version}`);
    console.table(await compareVersion(version, readDefinitions(directory, version), newest));
  }
  console.log("\nDeliberate differences, with the number of values that showed each");
  for (const [{ summary }, values] of valuesOfDifference) {
    console.log(`${String(values).padStart(8)}  ${summary}`);
    if (values === 0) reportError(`No value showed this difference: ${summary}`);
  }
  const officialOnly = Object.keys(newest).filter((name) => !(name in SCHEMAS));
  console.log(`\nOnly ours: ${NAMES.filter((name) => !(name in newest)).join(", ")}`);
  console.log(`Only official (requests): ${officialOnly.join(", ")}`);
  compareEndpoints(directory);
}

await new Command("compare-schemas")
  .argument("<directory>", "holds uhp-<version>.schema.json for each version, and endpoints.tsv")
  .action(main)
  .parseAsync();
