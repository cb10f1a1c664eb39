import { setFlagsFromString } from "node:v8";
import { UserError } from "../common/user-error.ts";
import { planSuite, type RunOptions, recordSuite, runSuite } from "../index.ts";
import { renderPlan } from "../report/terminal.ts";
import { EXIT_CODES } from "../report/verdict.ts";
import { parseFilterTerms, pickRunOptions } from "../runner/options.ts";
import { type ConnectionFlags, parseConnectionFlags } from "./connection.ts";
import { type GateFlags, prepareGate } from "./gate.ts";
import { runInterruptibly } from "./interrupt.ts";
import { getTerminalOptions, type OutputFlags, printText } from "./outputs.ts";
import { showProgress } from "./progress.ts";
import { preparePublisher } from "./publish.ts";

export interface RunFlags extends Omit<RunOptions, "url">, ConnectionFlags, OutputFlags, GateFlags {
  /** False under --no-tasks. */
  tasks?: boolean;
  rerun?: string;
  dryRun?: boolean;
  plain?: boolean;
  verbose?: boolean;
}

export function runSuiteCommand(flags: RunFlags): Promise<number> {
  return runWithFlags({ ...flags, ...parseConnectionFlags(flags) });
}

export async function runWithFlags(rawFlags: RunFlags & { url: string }): Promise<number> {
  const flags = unsetEmptyOfficialFlags(rawFlags);
  const { plain, verbose } = flags;
  const options = pickRunOptions({
    ...flags,
    ...(flags.tasks === false && { maxTasks: 0 }),
    ...(flags.rerun !== undefined && (await loadRerunOptions(flags.rerun, flags))),
  });
  if (flags.dryRun) {
    await prepareGate(flags);
    await printText(
      process.stdout,
      renderPlan(await planSuite(options), getTerminalOptions(process.stdout, flags.plain)),
    );
    return EXIT_CODES.ok;
  }

  // The run keeps its exchanges, and V8 would let garbage grow to several times their size.
  setFlagsFromString("--heap-growing-percent=20");
  const { outputStream, publishReport } = await preparePublisher(flags, options.url);
  const { onEvent, stop } = showProgress(outputStream, { plain, verbose });
  return runInterruptibly(async (signal) => {
    const runOptions = { ...options, signal, onEvent };
    if (flags.har === undefined) return publishReport(await runSuite(runOptions).finally(stop));
    const { report, har } = await recordSuite(runOptions).finally(stop);
    return publishReport(report, har);
  });
}

/** The official suite treats an empty `--only` or `--json` as unset, so its users pass variables that may be empty. */
function unsetEmptyOfficialFlags<Flags extends RunFlags>(flags: Flags): Flags {
  if (flags.profile?.trim().toLowerCase() !== "official") return flags;
  const hasOnlyTerm = parseFilterTerms(flags.only ?? []).length > 0;
  return { ...flags, only: hasOnlyTerm ? flags.only : undefined, json: flags.json || undefined };
}

async function loadRerunOptions(path: string, flags: RunFlags): Promise<Partial<RunOptions>> {
  if (flags.only) throw new UserError("--rerun and --only cannot be combined. Pass only one of them.");
  const [{ readReport }, { buildRerunOptions }, { CHECKS }] = await Promise.all([
    import("../report/read.ts"),
    import("../runner/planning/rerun.ts"),
    import("../../checks/index.ts"),
  ]);
  const options = buildRerunOptions(CHECKS, await readReport(path));
  if (options.only?.length === 0)
    throw new UserError(`--rerun selected no checks: no check failed or was inconclusive in ${path}.`);
  return {
    ...options,
    class: flags.class ?? options.class,
    thorough: flags.thorough || options.thorough,
    seed: flags.seed ?? options.seed,
    protocolVersion: flags.protocolVersion ?? options.protocolVersion,
  };
}
