import { readReport } from "../report/read.ts";
import { renderTerminal } from "../report/terminal.ts";
import { getTerminalOptions, type OutputFlags, prepareOutputs, printText } from "./outputs.ts";

/** Renders a saved report in the requested formats, or as text. The exit status does not depend on its verdict. */
export async function runReportCommand(
  file: string,
  options: OutputFlags & { plain?: boolean; verbose?: boolean },
): Promise<number> {
  const savedReport = await readReport(file);
  const outputs = await prepareOutputs(options, null, [file]);
  const writtenPaths = await outputs.write(savedReport);
  for (const path of writtenPaths) await printText(process.stderr, `Wrote ${path}\n`);
  if (writtenPaths.length === 0 && !outputs.usesStdout) {
    await printText(
      process.stdout,
      renderTerminal(savedReport, { ...getTerminalOptions(process.stdout, options.plain), verbose: options.verbose }),
    );
  }
  return 0;
}
