import { planSuite } from "../src/index.ts";
import { overrideOptions, type ServerPatch } from "../stubs/patches/index.ts";
import { DEFAULT_API_KEY, DEFAULT_SECOND_API_KEY } from "../stubs/server/options.ts";
import { VARIANTS } from "../stubs/variants/index.ts";
import type { Job } from "./measure.ts";
import { OLDER_IDS } from "./older-suite.ts";
import {
  createLargeArtifactPatch,
  createLatencyPatch,
  createLongStreamPatch,
  createManySessionsPatch,
} from "./patches.ts";
import { startCountedReferenceServer } from "./server.ts";
import {
  expectBelow,
  expectFasterThan,
  expectFasterThanSerialTasks,
  expectMaxTaskCount,
  expectSameVerdicts,
  expectWithinChainDuration,
  expectWithinFactor,
  type Target,
} from "./targets.ts";

type Row = Job & {
  targets?: Target[];
  /** Its targets are for a server with real agents, so it runs only with `--url`. */
  requiresUrl?: true;
};

const CLI = 'node "$CHECKOUT/bin/uhp-conformance.js"';
const RUN = '--url "$URL" --class full --plain --json "$REPORT"';
const OLDER = `${RUN} --protocol-version 2026-08-11 --only ${OLDER_IDS}`;
const SUITE_COMMAND = `${CLI} ${OLDER}`;
const OFFICIAL_SUITE_COMMAND = 'eval "$OFFICIAL" --base-url "$URL" --class full --plain --json "$REPORT"';
const LIBRARY = `node --input-type=module -e '
  import { writeFileSync } from "node:fs";
  import { runSuite } from "uhp-conformance";
  const { URL: url, UHP_API_KEY: apiKey, REPORT } = process.env;
  const report = await runSuite({ url, apiKey, class: "full", protocolVersion: "2026-08-11", only: "${OLDER_IDS}" });
  writeFileSync(REPORT, JSON.stringify(report));'`;

/** Waiting for tasks would hide the cost of a large input. */
const QUICK_TASKS = overrideOptions({ taskMs: 200 });

/** Leaves `saved.json` for the commands that read a report. */
export const SAVE_REPORT: Job = { command: `${CLI} ${RUN} ; cp "$REPORT" saved.json`, server: [QUICK_TASKS] };
/** Leaves the packed package in `node_modules`. */
export const INSTALL: Job = {
  command: 'npm install --prefix . "./$(npm pack --silent --ignore-scripts "$CHECKOUT" | tail -n 1)"',
};

async function getLongestChainLength(): Promise<number> {
  const { url, close } = await startCountedReferenceServer([]);
  const keys = { apiKey: DEFAULT_API_KEY, secondApiKey: DEFAULT_SECOND_API_KEY };
  return (await planSuite({ url, ...keys }).finally(close)).longestChain;
}

function getVariantPatches(variantId: string): ServerPatch[] {
  const variant = VARIANTS.find(({ id }) => id === variantId);
  if (!variant) throw new Error(`Unknown variant "${variantId}"`);
  return variant.patches;
}

function buildIoBoundRow(command: string, server: ServerPatch[], ...targets: Target[]): Row {
  return { command, server, waits: true, targets };
}

function buildSlowServerRows(name: string, server: ServerPatch[]): Record<string, Row> {
  return {
    [`${name}-theirs`]: buildIoBoundRow(OFFICIAL_SUITE_COMMAND, server),
    [`${name}-ours`]: buildIoBoundRow(
      SUITE_COMMAND,
      server,
      expectFasterThan(`${name}-theirs`, 1),
      expectSameVerdicts("52-ours"),
    ),
  };
}

/** Runs the chapter that reads the input, and the audits of every exchange. Its tasks are too quick to show buffering. */
function buildLargeInputRows(
  name: string,
  size: number,
  input: (size: number) => ServerPatch,
  only: string,
): Record<string, Row> {
  const command = `${CLI} ${RUN} --only ${only},errors,lifecycle --skip S-09`;
  const limits = [expectBelow(300, "megabytes"), expectBelow(5, "reportMegabytes")];
  return {
    [`${name}-tenth`]: { command, server: [QUICK_TASKS, input(size / 10)] },
    [`${name}-whole`]: {
      command,
      server: [QUICK_TASKS, input(size)],
      targets: [expectWithinFactor(12, `${name}-tenth`), ...limits, expectSameVerdicts(`${name}-tenth`)],
    },
  };
}

const CAPTURE_SCRIPT = 'node "$CHECKOUT/bench/capture.ts"';

function buildAuditRow(entryCount: number, ...targets: Target[]): Row {
  const setUp = `${CAPTURE_SCRIPT} har ${entryCount} > capture.har`;
  return { setUp, command: `${CLI} audit capture.har --json "$REPORT"`, targets };
}

function buildProxyRow(requestCount: number): Row {
  const targets = [expectBelow(2, "addedMs"), expectBelow(300, "proxyMegabytes")];
  return { command: `${CAPTURE_SCRIPT} proxy ${requestCount} > "$REPORT"`, targets };
}

function buildExplorationRow(budgetScale: number, ...targets: Target[]): Row {
  const command = `node "$CHECKOUT/bench/exploration.ts" ${budgetScale} > "$REPORT"`;
  return { command, server: [overrideOptions({ taskMs: 20 })], targets };
}

function buildReadCommandRow(commandArguments: string): Row {
  return { command: `${CLI} ${commandArguments}`, targets: [expectBelow(0.5, "seconds")] };
}

const OFFICIAL_COMPARISON_TARGETS = [expectFasterThan("52-theirs", 2.5), expectMaxTaskCount("52-theirs")];

export const ROWS: Record<string, Row> = {
  "52-theirs": buildIoBoundRow(OFFICIAL_SUITE_COMMAND, []),
  "52-ours": buildIoBoundRow(SUITE_COMMAND, [], ...OFFICIAL_COMPARISON_TARGETS),
  "52-installed": buildIoBoundRow(`node_modules/.bin/uhp-conformance ${OLDER}`, [], ...OFFICIAL_COMPARISON_TARGETS),
  "52-library": buildIoBoundRow(LIBRARY, [], ...OFFICIAL_COMPARISON_TARGETS),
  "111-ours": buildIoBoundRow(
    `${CLI} ${RUN} --profile official`,
    [],
    expectFasterThanSerialTasks(25, 6),
    expectMaxTaskCount(20),
  ),
  "whole-2026-08-11": {
    command: `${CLI} ${RUN} --protocol-version 2026-08-11`,
    server: [],
    targets: [expectFasterThan("52-theirs", 1)],
  },
  "whole-newest": { command: `${CLI} ${RUN}`, server: [], targets: [expectFasterThanSerialTasks(25, 3.5)] },
  "whole-real": {
    command: `${CLI} ${RUN}`,
    server: [],
    requiresUrl: true,
    targets: [expectWithinFactor(3, "52-theirs")],
  },
  "whole-unlimited": {
    command: `${CLI} ${RUN} --concurrency 1000`,
    server: [],
    targets: [expectWithinChainDuration(1.5, getLongestChainLength), expectSameVerdicts("whole-newest")],
  },
  ...buildSlowServerRows("serial", getVariantPatches("one-task-at-a-time-in-silence")),
  ...buildSlowServerRows("latency", [createLatencyPatch(100)]),
  "no-tasks": {
    command: `${CLI} ${RUN} --no-tasks`,
    server: [],
    targets: [expectBelow(2, "seconds"), expectBelow(200, "megabytes")],
  },
  "only-one": { command: `${CLI} ${RUN} --only D-01`, server: [], targets: [expectWithinFactor(5, "start-node")] },
  "demo-thorough": {
    command: `${CLI} demo --thorough --plain --json "$REPORT"`,
    targets: [expectBelow(90, "seconds"), expectBelow(500, "megabytes")],
  },
  "explore-tenth": buildExplorationRow(1),
  "explore-whole": buildExplorationRow(
    10,
    expectWithinFactor(12, "explore-tenth"),
    expectWithinFactor(10, "explore-tenth", "megabytes"),
    expectSameVerdicts("explore-tenth"),
  ),
  "start-node": { command: "node -e 0" },
  "start-help": { command: `${CLI} --help`, targets: [expectWithinFactor(2, "start-node")] },
  "start-version": { command: `${CLI} --version`, targets: [expectWithinFactor(2, "start-node")] },
  "read-list": buildReadCommandRow("list"),
  "read-explain": buildReadCommandRow("explain T-01"),
  "read-report": buildReadCommandRow("report saved.json --html -"),
  "read-badge": buildReadCommandRow("badge saved.json"),
  "read-diff": buildReadCommandRow("diff saved.json saved.json"),
  prove: { command: `${CLI} prove --jobs 2`, targets: [expectBelow(90, "seconds")] },
  "audit-tenth": buildAuditRow(10_000, expectBelow(5, "seconds")),
  "audit-whole": buildAuditRow(100_000, expectWithinFactor(12, "audit-tenth"), expectSameVerdicts("audit-tenth")),
  "proxy-tenth": buildProxyRow(10_000),
  "proxy-whole": buildProxyRow(100_000),
  ...buildLargeInputRows("events", 100_000, createLongStreamPatch, "streaming,tasks"),
  ...buildLargeInputRows("sessions", 100_000, createManySessionsPatch, "sessions"),
  ...buildLargeInputRows("artifact", 50_000_000, createLargeArtifactPatch, "files"),
};
