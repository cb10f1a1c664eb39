import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { parseNonNegativeNumber } from "../src/cli/flags.ts";
import { getPackageFilePath } from "../src/protocol/package.ts";
import { parseFilterTerms } from "../src/runner/options.ts";
import { measureJob, type Result } from "./measure.ts";
import { INSTALL, ROWS, SAVE_REPORT } from "./rows.ts";

const COLUMNS = ["row", "wall s", "CPU s", "peak MB", "agent tasks", "requests", "tokens", "targets"];
const ANY_SERVER = ["52-theirs", "52-ours", "whole-real"];

const program = new Command("npm run bench --")
  .description(`Times commands as whole processes. Rows: ${Object.keys(ROWS).join(", ")}.`)
  .argument("[official]", "the official suite's command, by absolute path; without it, its rows are left out")
  .option("--url <url>", "this server, with the keys in UHP_API_KEY and UHP_SECOND_API_KEY. Every run pays for tasks")
  .option("--rows <names>", `rows, or how their names start, comma separated; with --url, ${ANY_SERVER} by default`)
  .option("--runs <n>", "report the median of this many", parseNonNegativeNumber, 5)
  .parse();
const [official] = program.args;
const { url, rows, runs } = program.opts<{ url?: string; rows?: string; runs: number }>();
if (!Number.isInteger(runs) || runs < 1) program.error("error: --runs must be a whole number of at least 1");

class OfficialSuiteMissingError extends Error {}

const results = new Map<string, Result>();

/** A row that a target compares with is measured then, if it was not before. */
async function getRowResult(name: string): Promise<Result> {
  const row = ROWS[name];
  if (!row) throw new Error(`no row is named ${name}`);
  if (!official && name.endsWith("-theirs")) throw new OfficialSuiteMissingError();
  const result = results.get(name) ?? (await measureJob(row, { runs, url, workingDirectory }));
  results.set(name, result);
  return result;
}

async function buildRowCells(name: string): Promise<unknown[]> {
  const result = await getRowResult(name);
  const verdicts: string[] = [];
  for (const target of ROWS[name]?.targets ?? []) {
    try {
      const [goal, got, isMet] = await target(result, getRowResult);
      verdicts.push(`${goal}: ${isMet ? "met" : "**missed**"} (${got})`);
    } catch (error) {
      if (!(error instanceof OfficialSuiteMissingError)) throw error;
      verdicts.push("not compared with the official suite");
    }
  }
  const { seconds, cpuSeconds, megabytes, tasks, requests, tokens } = result;
  const figures = [seconds.toFixed(2), cpuSeconds.toFixed(2), megabytes.toFixed(0), tasks, requests, tokens];
  return [`\`${name}\``, ...figures.map((figure) => figure || ""), [...new Set(verdicts)].join("; ")];
}

function selectRows(): string[] {
  const names = Object.keys(ROWS);
  const starts = rows === undefined ? (url ? ANY_SERVER : names) : parseFilterTerms(rows);
  const unknown = starts.find((start) => !names.some((name) => name.startsWith(start)));
  if (unknown) program.error(`error: no row's name starts with "${unknown}". --help lists the rows`);
  const selected = names.filter((name) => starts.some((start) => name.startsWith(start)));
  const patchedRowName = url && selected.find((name) => ROWS[name]?.server?.length);
  if (patchedRowName)
    program.error(`error: the row ${patchedRowName} changes the reference server, so it cannot run with --url`);
  return selected.filter((name) => (official || !name.endsWith("-theirs")) && (url || !ROWS[name]?.requiresUrl));
}

function printRow(cells: unknown[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

const selected = selectRows();
const workingDirectory = mkdtempSync(join(tmpdir(), "uhp-bench-"));
Object.assign(process.env, { CHECKOUT: getPackageFilePath(), OFFICIAL: official });
try {
  if (selected.some((name) => /installed|library/.test(name))) await measureJob(INSTALL, { runs: 1, workingDirectory });
  if (selected.some((name) => name.startsWith("read-"))) await measureJob(SAVE_REPORT, { runs: 1, workingDirectory });
  printRow(COLUMNS);
  printRow(COLUMNS.map(() => "---"));
  for (const name of selected) printRow(await buildRowCells(name));
} finally {
  rmSync(workingDirectory, { recursive: true });
}
