import { extname, join } from "node:path";
import { stripUrlCredentials } from "../common/address.ts";
import { assertWritable, resolveRealPath, writeFileAtomically } from "../common/files.ts";
import { UserError } from "../common/user-error.ts";
import { RENDERERS } from "../report/formats.ts";
import type { Report } from "../report/model.ts";
import type { TerminalOptions } from "../report/terminal-formatter.ts";

export const STDOUT_PATH = "-";
/** A closed pipe, a closed socket and a closed terminal. */
const CLOSED_STREAM_ERROR_CODES: unknown[] = ["EPIPE", "ECONNRESET", "EIO"];

const OUTPUT_FORMATS = ["json", "html", "junit", "markdown", "badge"] as const;
/** The HAR is no report, so it does not replace the default files. */
type OutputFormat = (typeof OUTPUT_FORMATS)[number] | "har";

export interface OutputFlags extends Partial<Record<OutputFormat, string>> {
  out?: string;
  /** False under `--no-report`. */
  report?: boolean;
}

interface Output {
  format: OutputFormat;
  path: string;
}

interface Outputs {
  /** When true, anything else that the command prints belongs on standard error. */
  usesStdout: boolean;
  /** Resolves with the paths of the files written. */
  write(report: Report, har?: object): Promise<string[]>;
}

/**
 * Resolves each format's output path, and rejects an unwritable path before any billable task starts.
 * A null `target` disables the default directory. `inputs` are files that no output may overwrite.
 */
export async function prepareOutputs(
  flags: OutputFlags,
  target: string | null,
  inputs: string[] = [],
): Promise<Outputs> {
  const outputs = resolveOutputs(flags, target);
  const files = outputs.map(({ path }) => path).filter((path) => path !== STDOUT_PATH);
  await assertNoPathConflicts(outputs, inputs);
  for (const path of files) await assertWritable(path);
  return {
    usesStdout: files.length < outputs.length,
    async write(report, har) {
      // A failed write of one format must not prevent the others.
      const results = await Promise.allSettled(outputs.map((output) => writeOutput(output, report, har)));
      for (const result of results) if (result.status === "rejected") throw result.reason;
      return files;
    },
  };
}

/** Resolves when `stream` has accepted all of `text`. A stream that its reader closed is not an error. */
export function printText(stream: NodeJS.WritableStream, text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    stream.write(text, (error?: NodeJS.ErrnoException | null) =>
      !error || CLOSED_STREAM_ERROR_CODES.includes(error.code)
        ? resolve()
        : reject(new UserError(`Cannot print: ${error.message}.`)),
    );
  });
}

/** Colour is enabled only on a TTY, and disabled by `--plain`, NO_COLOR or TERM=dumb. */
export function getTerminalOptions(stream: NodeJS.WriteStream, plain = false): TerminalOptions {
  const useColor = Boolean(stream.isTTY) && !plain && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return { color: useColor, width: stream.columns };
}

function resolveOutputs(flags: OutputFlags, target: string | null): Output[] {
  const hasFormatFlag = OUTPUT_FORMATS.some((format) => flags[format] !== undefined);
  const outputDirectory =
    flags.out ??
    (hasFormatFlag || target === null ? null : join("reports", buildDirectoryName(stripUrlCredentials(target))));
  const defaults: OutputFlags =
    outputDirectory === null || flags.report === false
      ? {}
      : { json: join(outputDirectory, "report.json"), html: join(outputDirectory, "report.html") };
  return [...OUTPUT_FORMATS, "har" as const].flatMap((format) => {
    const path = flags[format] ?? defaults[format];
    if (path === "") throw new UserError(`--${format} needs a file name, or ${STDOUT_PATH} for standard output.`);
    return path === undefined ? [] : { format, path };
  });
}

/** `https://uhp.example:8443/api` gives `uhp.example-8443-api`. */
function buildDirectoryName(target: string): string {
  const url = URL.parse(target);
  const name = url?.host ? url.host + url.pathname : target;
  return (name.match(/\w+(?:\.\w+)*/g) ?? ["server"]).join("-").slice(0, 100);
}

async function assertNoPathConflicts(outputs: Output[], inputs: string[]): Promise<void> {
  const inputPaths = await Promise.all(inputs.map(resolveRealPath));
  const formatByDestination = new Map<string, OutputFormat>();
  for (const { format, path } of outputs) {
    const destination = path === STDOUT_PATH ? "standard output" : await resolveRealPath(path);
    if (inputPaths.includes(destination))
      throw new UserError(`--${format} would replace the input ${path}. Name another file.`);
    const conflictingFormat = formatByDestination.get(destination);
    if (conflictingFormat)
      throw new UserError(
        `--${conflictingFormat} and --${format} both write to ${destination}. Give each its own file.`,
      );
    formatByDestination.set(destination, format);
  }
}

async function writeOutput({ format, path }: Output, report: Report, har?: object): Promise<void> {
  if (format === "har") return writeJson(path, har);
  const isEndpointDocument = format === "badge" && extname(path).toLowerCase() === ".json";
  await writeText(path, await RENDERERS[isEndpointDocument ? "badge-endpoint" : format](report));
}

export function writeJson(path: string, value: unknown): Promise<void> {
  return writeText(path, `${JSON.stringify(value, null, 2)}\n`);
}

export function writeText(path: string, text: string): Promise<void> {
  return path === STDOUT_PATH ? printText(process.stdout, text) : writeFileAtomically(path, text);
}
