import { isWorker, runTrials, serveTrials } from "../prove/pool.ts";
import type { SelfTestResult } from "../prove/proof.ts";
import { buildProveReport, type ProveReport, planProofs } from "../prove/prove.ts";
import { SUITE } from "../prove/suite.ts";
import { escapeMultilineText, formatCount, formatDuration } from "../report/text.ts";
import { EXIT_CODES } from "../report/verdict.ts";
import { parseFilterTerms } from "../runner/options.ts";
import { printText, STDOUT_PATH, writeJson } from "./outputs.ts";

/** In trials. */
const PROGRESS_INTERVAL = 50;

export async function runProveCommand(flags: {
  full?: boolean;
  thorough?: boolean;
  only?: string[];
  json?: string;
  jobs?: number;
}): Promise<number> {
  const { trials, toProve } = planProofs(SUITE, { ...flags, only: flags.only && parseFilterTerms(flags.only) });
  if (isWorker()) {
    serveTrials(trials);
    return EXIT_CODES.ok;
  }

  const printLines = (lines: string[]): Promise<void> =>
    printText(
      flags.json === STDOUT_PATH ? process.stderr : process.stdout,
      escapeMultilineText(lines.map((line) => `${line}\n`).join("")),
    );
  // A full proof takes hours, so each failure is printed as soon as it is known.
  async function printResult({ kind, id, complaints }: SelfTestResult, finishedCount: number): Promise<void> {
    await printLines(complaints.map((errorMessage) => `${kind} ${id}: ${errorMessage}`));
    if (flags.full && finishedCount % PROGRESS_INTERVAL === 0)
      await printText(
        process.stderr,
        `${finishedCount} of ${trials.length} servers run in ${formatDuration(performance.now())}\n`,
      );
  }

  const report = buildProveReport(await runTrials(trials, printResult, flags.jobs), toProve);
  await printLines(formatProveSummary(report, toProve.length, flags.full));
  if (flags.json !== undefined) await writeJson(flags.json, report);
  return report.ok ? EXIT_CODES.ok : EXIT_CODES.failed;
}

function formatProveSummary(
  { ok, proofs, unproven_checks, unproven_rules, coverage }: ProveReport,
  checkCount: number,
  isFull = false,
): string[] {
  const formatKindCount = (kind: SelfTestResult["kind"], noun: string): string =>
    formatCount(proofs.filter((proof) => proof.kind === kind).length, noun);
  return [
    ...unproven_checks.map((id) => `check ${id}: no defect makes it fail`),
    ...unproven_rules.map((id) => `rule ${id}: a check verifies it, but no defect proves that`),
    `${formatCount(checkCount, "check")} against ${formatKindCount("defect", "defect")}, ${formatKindCount("variant", "variant")} and ${formatKindCount("clean", "clean run")}`,
    `${coverage.proven} of ${coverage.observable} observable MUST rules proven`,
    ...(isFull ? [formatGroupingLine(proofs)] : []),
    `${ok ? "PROVEN" : "NOT PROVEN"} in ${formatDuration(performance.now())}`,
  ];
}

function formatGroupingLine(proofs: SelfTestResult[]): string {
  const groupCounts = proofs.flatMap((proof) => proof.failure_group_count || []);
  const singleGroupCount = groupCounts.filter((count) => count === 1).length;
  return `${singleGroupCount} of ${groupCounts.length} defects that fail a check give exactly one failure group`;
}
