import { type Command, InvalidArgumentError, Option } from "commander";

export function parseNonNegativeNumber(text: string): number {
  if (!(Number(text) >= 0) || !text.trim()) throw new InvalidArgumentError("It must be a number, 0 or more.");
  return Number(text);
}

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("It must be from 0 to 65535.");
  return Number(text);
}

export function collectOptionValues(value: string, previousValues: string[] = []): string[] {
  return [...previousValues, value];
}

/** Adds the flags for the server's URL, credentials and TLS. */
export function addConnectionFlags(command: Command): Command {
  return command
    .optionsGroup("Server:")
    .option("--url <url>", "the server's base URL, including any path prefix (env: UHP_URL)")
    .addOption(new Option("--base-url <url>", "the same as --url").conflicts("url"))
    .addOption(new Option("--api-key <key>", "the bearer token").env("UHP_API_KEY"))
    .addOption(new Option("--second-api-key <key>", "a second principal's bearer token").env("UHP_SECOND_API_KEY"))
    .option(
      "--header <name: value>",
      "send this header on every request (repeatable; env: UHP_HEADER_<NAME>)",
      collectOptionValues,
    )
    .option("--ca <file>", "also trust the certificates in this PEM file")
    .option("--cert <file>", "a client certificate in PEM")
    .option("--key <file>", "its private key in PEM; by default in the --cert file")
    .option("--config <file>", "read options from this JSON or YAML file")
    .option("--wait <seconds>", "timeout for the server to start", parseNonNegativeNumber);
}

/** Adds the flags that select checks, limit tasks and determine the exit status. */
export function addSelectionFlags(command: Command): Command {
  command
    .optionsGroup("What to run:")
    .option("--class <class>", "core, extended or full; by default the class that the server claims")
    .option("--profile <profile>", "all (default), or official: only the official checks, at class core by default")
    .option("--thorough", "add the task matrix, model faults and exploration, which start many more tasks")
    .option("--seed <n>", "repeat the generated values of the run that reported this seed", parseNonNegativeNumber)
    .option("--protocol-version <date>", "by default the newest version that the server and the suite both support")
    .option("--only <ids>", "checks, series, chapters or requirements, comma separated", collectOptionValues)
    .option("--skip <ids>", "ids to exclude, in the format of --only", collectOptionValues)
    .option("--rerun <report>", "run only the checks that failed or were inconclusive in this report")
    .option("--dry-run", "print the plan and its worst-case task count, then exit")
    .optionsGroup("Agent tasks:")
    .option("--harness-id <id>", "the harness for tasks; by default the first with an available model")
    .option("--model <id>", "the model for tasks; by default the harness's")
    .option("--task-timeout <seconds>", "timeout for one task (default 300)", parseNonNegativeNumber)
    .option("--concurrency <n>", "maximum number of concurrent tasks (default 8)", parseNonNegativeNumber)
    .option("--max-tasks <n>", "maximum number of tasks to start", parseNonNegativeNumber)
    .option("--no-tasks", "start no tasks")
    .addOption(
      new Option("--plugin-mcp-url <url>", "MCP fixture URL that the server can reach").env("UHP_PLUGIN_MCP_URL"),
    )
    .option("--install-packages", "let one build install a few small public packages, and one more task run them")
    .option("--keep", "leave the run's objects on the server, for debugging")
    .option("--har <file>", "write every exchange, masked, to this HAR file");
  return addGateFlags(command);
}

export function addGateFlags(command: Command): Command {
  return command
    .optionsGroup("Gate:")
    .option("--strict", "also exit 1 on an inconclusive check or an advisory")
    .option("--baseline <file>", "file of known failures, which do not fail the run")
    .option("--update-baseline", "write this run's failures into the baseline")
    .option("--label <text>", "a name for the target, in the report");
}

export function addOutputFlags(command: Command): Command {
  return command
    .optionsGroup("Output (a file may be - for standard output):")
    .option("--json <file>", "the JSON report")
    .option("--html <file>", "the HTML report")
    .option("--junit <file>", "JUnit XML")
    .option("--markdown <file>", "a Markdown summary")
    .option("--badge <file>", "an SVG badge, or for a .json name a shields.io endpoint")
    .option(
      "--out <directory>",
      "directory for the JSON and HTML reports; with no output flag, `run` and `proxy` use reports/<target>/",
    )
    .option("--no-report", "write no default files")
    .option("--verbose", "print every check, and every finding in full")
    .option("--plain", "no colour and no live progress");
}

/** Adds the flags that configure the reference server. */
export function addStubFlags(command: Command): Command {
  return command
    .option("--defect <id>", "enable this defect (repeatable)", collectOptionValues)
    .option("--variant <id>", "enable this conformant variant (repeatable)", collectOptionValues)
    .option("--task-ms <n>", "duration of a normal task, in milliseconds", parseNonNegativeNumber);
}

/** Adds the flags for a local server's listen address. */
export function addAddressFlags(command: Command): Command {
  return command
    .option("--port <n>", "port to listen on; 0 selects a free port", parsePort)
    .option("--host <address>", "address to listen on; loopback by default")
    .addOption(buildAllowOriginOption());
}

export function buildAllowOriginOption(): Option {
  return new Option("--allow-origin <url>", "also accept requests with this Origin (repeatable)").argParser(
    (origin: string, previousValues?: string[]) => {
      if ((URL.parse(origin)?.origin ?? "null") !== "null") return collectOptionValues(origin, previousValues);
      throw new InvalidArgumentError("It must be an origin, such as https://app.example.");
    },
  );
}

export function collectHostName(name: string, previousValues?: string[]): string[] {
  if (URL.parse(`http://${name}`)?.pathname === "/") return collectOptionValues(name, previousValues);
  throw new InvalidArgumentError("It must be a host name, such as uhp.example.");
}
