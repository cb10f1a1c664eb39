/** Measures the suite's recall on a seeded sample of mutants of the reference server. */
import { hash } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { createCacheDirectory, readOrCompute, readTsvRows } from "./mutate/cache.ts";
import { instrumentServer, type Mutant } from "./mutate/instrument.ts";
import { KillSearch } from "./mutate/search.ts";
import { CheckSelector } from "./mutate/selection.ts";
import { WorkerClient } from "./mutate/worker-client.ts";

const LABEL_FILE = "scripts/mutate/labels.tsv";
const GROUP_SIZE = 40;
/** A mutant passes through these in order, until one kills it. */
const STAGES = ["likeliest", "default", "thorough", "whole"];
/** The label file and the output both have three columns before those of `Mutant.key`. */
const KEY_COLUMN_INDEX = 3;

const { seed, size, thorough, exclude, verify } = new Command("mutate")
  .option("--seed <n>", "selects the sample", "1")
  .option("--size <n>", "mutants in the sample", Number, 400)
  .option("--thorough", "run the thorough checks on the mutants that a default run leaves", false)
  .option("--exclude <files...>", "the output of earlier samples, whose mutants are left out", [])
  .option("--verify <locations...>", "give each survivor at these file:line locations a whole run, alone", [])
  .parse()
  .opts<{ seed: string; size: number; thorough: boolean; exclude: string[]; verify: string[] }>();

const cacheDirectory = createCacheDirectory();
const { sources, mutants } = await readOrCompute(join(cacheDirectory, "mutants.json"), instrumentServer);
const client = new WorkerClient(sources);
const coverage = await readOrCompute(join(cacheDirectory, "coverage.json"), () => client.recordCoverage());
const selector = new CheckSelector(coverage, mutants);

const getRowKey = (row: string[]): string => row.slice(KEY_COLUMN_INDEX).join("\t");
const formatLocation = ({ file, line }: Mutant): string => `${file}:${line}`;
const excludedKeys = new Set(exclude.flatMap(readTsvRows).map(getRowKey));
const executedMutants = mutants.filter((mutant) => selector.isExecuted(mutant));
const sample = executedMutants
  .filter(({ key }) => !excludedKeys.has(key))
  .map((mutant) => ({ mutant, rank: hash("sha1", `${seed} ${mutant.key} ${mutant.line}`) }))
  .sort((a, b) => a.rank.localeCompare(b.rank))
  .slice(0, size)
  .map(({ mutant }) => mutant);

/** A row is the mutant's id and a stage that it has finished, then the kind and source of a detection. */
const progressFile = join(cacheDirectory, "progress.tsv");
appendFileSync(progressFile, "");
console.error(`Progress is saved in ${progressFile}`);
const progress = new Map(readTsvRows(progressFile).map(([id, ...columns]) => [Number(id), columns]));
function saveProgress({ id }: Mutant, ...columns: string[]): void {
  progress.set(id, columns);
  appendFileSync(progressFile, `${[id, ...columns].join("\t")}\n`);
}

/** Runs `stage` on those of `candidates` that have survived every earlier stage, in groups of `groupSize`. */
async function runStage(
  stage: string,
  candidates: Mutant[],
  groupSize: number,
  runGroup: (search: KillSearch, group: Mutant[]) => Promise<unknown>,
): Promise<void> {
  const isPending = ({ id }: Mutant): boolean => {
    const [lastStage = "", kind] = progress.get(id) ?? [];
    return !kind && STAGES.indexOf(lastStage) < STAGES.indexOf(stage);
  };
  const search = new KillSearch(client, selector, (mutant, { kind, source }) =>
    saveProgress(mutant, stage, kind, source),
  );
  // Neighbours go to different groups, because a mutant hides those inside the code that it replaces.
  const pendingMutants = candidates.filter(isPending).sort((a, b) => a.id - b.id);
  const groupCount = Math.ceil(pendingMutants.length / groupSize);
  for (const group of Map.groupBy(pendingMutants, (_, index) => index % groupCount).values()) {
    await runGroup(search, group);
    for (const mutant of group.filter(isPending)) saveProgress(mutant, stage);
  }
}

const defaultChecks = coverage.checks.filter(({ isThorough }) => !isThorough);
const thoroughChecks = coverage.checks.filter(({ isThorough }) => isThorough);
const audits = defaultChecks.filter(({ isAudit }) => isAudit);
await runStage("likeliest", sample, 1, (search, [mutant]) =>
  search.runLikeliestChecks(mutant as Mutant, defaultChecks),
);
await runStage("default", sample, GROUP_SIZE, (search, group) => search.runGroup(group, defaultChecks, audits));
if (thorough) {
  await runStage("thorough", sample, GROUP_SIZE, (search, group) => search.runGroup(group, thoroughChecks, audits));
  const verifiedMutants = sample.filter((mutant) => verify.includes(formatLocation(mutant)));
  await runStage("whole", verifiedMutants, 1, async (search, group) => {
    // A new thread has nothing that the server's modules cached without the mutant.
    await client.close();
    await search.runChecks(group, coverage.checks);
  });
}
await client.close();

const labels = new Map(readTsvRows(LABEL_FILE).map((row) => [getRowKey(row), row[0]]));
const counts: Record<string, number> = {};
for (const mutant of sample) {
  const [stage = "", kind, source = ""] = progress.get(mutant.id) ?? [];
  const isKilled = kind !== undefined && kind !== "wall-timeout";
  const runName = stage === "likeliest" ? "default" : stage;
  const outcome = isKilled ? `killed, ${runName} run: ${kind}` : (labels.get(mutant.key) ?? "unlabelled");
  counts[outcome] = (counts[outcome] ?? 0) + 1;
  console.log([outcome, source, formatLocation(mutant), mutant.key].join("\t"));
}
console.error(`${sample.length} of ${executedMutants.length} executed mutants (${mutants.length} in all):`);
for (const [outcome, count] of Object.entries(counts).sort()) console.error(`${count}\t${outcome}`);
