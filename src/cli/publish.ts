import type { Report } from "../report/model.ts";
import { renderTerminal } from "../report/terminal.ts";
import { type GateFlags, prepareGate } from "./gate.ts";
import { getTerminalOptions, type OutputFlags, prepareOutputs, printText } from "./outputs.ts";

export interface PublishFlags extends OutputFlags, GateFlags {
  plain?: boolean;
  verbose?: boolean;
}

interface Publisher {
  /** For everything that the command prints, other than an output that is `-`. */
  outputStream: NodeJS.WriteStream;
  /** Writes the files, prints the summary, and resolves with the exit status. */
  publishReport(report: Report, har?: object): Promise<number>;
}

/** Rejects an invalid baseline or an unwritable path before any work starts. See `prepareOutputs` for the arguments. */
export async function preparePublisher(
  flags: PublishFlags,
  target: string | null,
  inputs: string[] = [],
): Promise<Publisher> {
  const gate = await prepareGate(flags);
  const outputs = await prepareOutputs(flags, target, [
    ...inputs,
    ...(flags.baseline === undefined ? [] : [flags.baseline]),
  ]);
  const outputStream = outputs.usesStdout ? process.stderr : process.stdout;
  return {
    outputStream,
    async publishReport(unmarkedReport, har) {
      const report = gate.markReport(unmarkedReport);
      const summary = renderTerminal(report, {
        ...getTerminalOptions(outputStream, flags.plain),
        verbose: flags.verbose,
      });
      // All three are settled before any error is thrown, so that one failed write does not lose the others.
      const pendingWrites = [
        outputs.write(report, har),
        gate.evaluateReport(report),
        printText(outputStream, `\n${summary}`),
      ] as const;
      await Promise.allSettled(pendingWrites);
      const [paths, { status, text }] = await Promise.all(pendingWrites);
      await printText(outputStream, paths.map((path) => `Wrote ${path}\n`).join("") + text);
      return status;
    },
  };
}
