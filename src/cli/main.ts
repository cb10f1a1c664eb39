import { Command, CommanderError, Option } from "commander";
import { stripUrlCredentials } from "../common/address.ts";
import { UserError } from "../common/user-error.ts";
import { SUITE_VERSION } from "../protocol/package.ts";
import { escapeMultilineText } from "../report/text.ts";
import { EXIT_CODES } from "../report/verdict.ts";
import {
  addAddressFlags,
  addConnectionFlags,
  addGateFlags,
  addOutputFlags,
  addSelectionFlags,
  addStubFlags,
  buildAllowOriginOption,
  collectHostName,
  collectOptionValues,
  parseNonNegativeNumber,
  parsePort,
} from "./flags.ts";

/** Imports a command's module only when the command runs. The handler's return value is the exit status. */
function createLazyAction<Name extends string, Args extends unknown[]>(
  name: Name,
  load: () => Promise<Record<NoInfer<Name>, (...args: Args) => Promise<unknown>>>,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    process.exitCode = Number((await (await load())[name](...args)) ?? EXIT_CODES.ok);
  };
}

/** A mistyped command is parsed as an argument of `run`. A later argument may be an API key, so it is not printed. */
function rejectPositionalArguments({ args: [word] }: Command): void {
  if (word === undefined) return;
  const commands = program.commands.map((command) => command.name()).join(", ");
  throw new UserError(
    word === process.argv[2]
      ? `Unknown command "${stripUrlCredentials(word)}". The commands are ${commands}. Pass a server URL with --url.`
      : "Unexpected positional argument. Quote any option value that contains a space.",
  );
}

async function applyConfigFlag(command: Command): Promise<void> {
  if (command.getOptionValue("config") === undefined) return;
  await (await import("./config.ts")).applyConfigFile(command, runCommand.options);
}

const program = new Command("uhp-conformance")
  .description(
    "Conformance suite for Unified Harness Protocol (UHP) servers.\nStart with: uhp-conformance --url URL --api-key KEY",
  )
  .version(SUITE_VERSION)
  .addHelpText("after", "\n`uhp-conformance run --help` lists the options of a run.")
  .showHelpAfterError("Add --help to see the options.")
  .hook("preAction", (_, command) => applyConfigFlag(command))
  .exitOverride();

const runCommand = addOutputFlags(addSelectionFlags(addConnectionFlags(program.command("run", { isDefault: true }))))
  .description("run the conformance checks against a server (the default command)")
  .allowExcessArguments()
  .hook("preAction", rejectPositionalArguments)
  .action(createLazyAction("runSuiteCommand", () => import("./run.ts")));

addOutputFlags(addSelectionFlags(addStubFlags(program.command("demo"))))
  .description("run the suite on the embedded reference server")
  .option("--config <file>", "read options from this JSON or YAML file")
  .action(createLazyAction("runDemoCommand", () => import("./demo.ts")));

const VERSION_HELP = "the protocol version of traffic that states none";

addOutputFlags(addGateFlags(program.command("audit <files...>").option("--protocol-version <date>", VERSION_HELP)))
  .description("audit HAR files and raw SSE captures; - is standard input. Sends nothing")
  .action(createLazyAction("runAuditCommand", () => import("./audit.ts")));

const proxyCommand = program
  .command("proxy")
  .description("forward a client's requests from loopback to a server, and audit the traffic")
  .addOption(new Option("--url <url>", "the server's base URL, including any path prefix").env("UHP_URL"))
  .option("--port <n>", "port to listen on; 0 (default) selects a free port", parsePort)
  .option("--ca <file>", "also trust the certificates in this PEM file")
  .option("--protocol-version <date>", VERSION_HELP)
  .option("--allow-host <name>", "also accept requests with this Host (repeatable)", collectHostName)
  .addOption(buildAllowOriginOption())
  .action(createLazyAction("runProxyCommand", () => import("./proxy.ts")));
addOutputFlags(addGateFlags(proxyCommand));

addStubFlags(program.command("stub"))
  .description("serve the reference server on loopback")
  .option("--port <n>", "port to listen on; 0 (default) selects a free port", parsePort)
  .option("--api-key <key>", "the first principal's key")
  .option("--second-api-key <key>", "the second principal's key")
  .option("--protocol-version <date>", "serve only this protocol version")
  .option("--allow-commands", "run any command that a plugin names, not just this suite's fixture")
  .option("--allow-host <name>", "also accept requests with this Host (repeatable)", collectHostName)
  .addOption(buildAllowOriginOption())
  .action(createLazyAction("runStubCommand", () => import("./stub.ts")));

program
  .command("prove")
  .description("self-test: verify that each check fails on a defective server and on no conformant variant")
  .option("--full", "run every check on every defect and variant, each check alone, and all in shuffled order")
  .option("--thorough", "also run the thorough checks on variants and older protocol versions")
  .option(
    "--only <ids>",
    "checks, series, chapters or requirements; or a defect, a variant or `variants`, against every check",
    collectOptionValues,
  )
  .option("--json <file>", "write the results as JSON to this file; - for standard output")
  .option("--jobs <n>", "number of processes; by default one per CPU core", parseNonNegativeNumber)
  .action(createLazyAction("runProveCommand", () => import("./prove.ts")));

program
  .command("list")
  .description("list the checks")
  .option("--requirements", "list the protocol's requirements, with their checks and defects")
  .option("--defects", "list the defects")
  .option("--variants", "list the variants")
  .option("--class <class>", "only what applies at this class: core, extended or full")
  .option("--protocol-version <date>", "only what applies under this version")
  .option("--since <date>", "only what later versions add to this version")
  .option("--capability <name>", "only what needs this capability")
  .option("--json <file>", "write JSON to this file; - for standard output")
  .action(createLazyAction("runListCommand", () => import("./list.ts")));

program
  .command("explain <id>")
  .description("describe a check with its requests, a requirement, a defect or a variant")
  .option("--protocol-version <date>", "the version of the links and requests; by default the newest")
  .action(createLazyAction("runExplainCommand", () => import("./explain.ts")));

addOutputFlags(program.command("report <file>"))
  .description("render a saved JSON report from this suite or the official suite")
  .action(createLazyAction("runReportCommand", () => import("./report.ts")));

program
  .command("badge <file>")
  .description("render a badge from a saved JSON report")
  .option("--out <file>", "an SVG, or for a .json name a shields.io endpoint; standard output by default")
  .action(createLazyAction("runBadgeCommand", () => import("./badge.ts")));

program
  .command("diff <old> <new>")
  .description("show what changed between two reports")
  .option("--markdown <file>", "also write Markdown for a pull request; - for standard output")
  .option("--plain", "no colour")
  .action(createLazyAction("runDiffCommand", () => import("./diff.ts")));

addConnectionFlags(program.command("cleanup"))
  .description("delete the resources that terminated runs left on a server")
  .option("--dry-run", "list the resources without deleting them")
  .option(
    "--older-than <minutes>",
    "treat runs of at least this age as ended, on any host (default 360)",
    parseNonNegativeNumber,
  )
  .action(createLazyAction("runCleanupCommand", () => import("./cleanup.ts")));

addAddressFlags(program.command("fixture"))
  .description("serve the MCP fixture (port 8080 by default)")
  .action(createLazyAction("runFixtureCommand", () => import("./fixture.ts")));

addAddressFlags(program.command("model"))
  .description("serve the scripted model")
  .action(createLazyAction("runModelCommand", () => import("./model.ts")));

// Without a listener, a failed write of progress would end the process before cleanup. `printText` reports its own errors.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT_CODES.ok : EXIT_CODES.noVerdict;
  // Commander prints its own errors. A system error, such as EADDRINUSE, needs no stack trace.
  const isExpected = error instanceof UserError || Object.hasOwn(Object(error), "syscall");
  if (isExpected) console.error(`error: ${escapeMultilineText((error as Error).message)}`);
  else if (!(error instanceof CommanderError)) console.error("A bug in uhp-conformance:", error);
}
