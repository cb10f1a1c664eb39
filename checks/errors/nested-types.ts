/** Gives each nested member of a valid body the wrong JSON type, one at a time. */

import { isObject } from "../../src/common/json.ts";
import { isRejectedForUnrelatedCause } from "../../src/traffic/exchange-filters.ts";
import { ENVIRONMENTS_PATH } from "../support/environments/test-environment.ts";
import { buildSkillManifest } from "../support/harnesses/skill-bundles.ts";
import { tryCreateHarness } from "../support/harnesses/test-harness.ts";
import { UNREACHABLE_MCP_URL } from "../support/harnesses/write-probes.ts";
import {
  createUnknownId,
  defineCheck,
  defineProbe,
  type Exchange,
  expect,
  type TargetClient,
} from "../support/index.ts";
import { buildPlugin } from "../support/plugins/packages.ts";
import { expectParamNamesField } from "./error-param.ts";

interface MistypedRequest {
  path: string;
  exchange: Exchange;
}

/** Yields a copy of `value` for each of its members at any depth, in which that member has another type. */
function* generateMistypedCopies(value: unknown): Generator<{ path: string[]; copy: unknown }> {
  if (!isObject(value) && !Array.isArray(value)) return;
  for (const [key, member] of Object.entries(value)) {
    const replaceMember = (replacement: unknown): unknown =>
      Object.assign(Array.isArray(value) ? [] : {}, value, { [key]: replacement });
    yield { path: [key], copy: replaceMember(typeof member === "object" ? 42 : { any: true }) };
    for (const { path, copy } of generateMistypedCopies(member))
      yield { path: [key, ...path], copy: replaceMember(copy) };
  }
}

/** Stops at the first accepted body, which has created an object or started a task. */
async function sendMistypedCopies(
  fields: object,
  send: (fields: Record<string, unknown>) => Promise<Exchange>,
): Promise<MistypedRequest[]> {
  const requests: MistypedRequest[] = [];
  for (const { path, copy } of generateMistypedCopies(fields)) {
    const exchange = await send(copy as Record<string, unknown>);
    if (!isRejectedForUnrelatedCause(exchange)) requests.push({ path: path.join("."), exchange });
    if (exchange.ok) break;
  }
  return requests;
}

function sendMistypedTasks(server: TargetClient): Promise<MistypedRequest[]> {
  const { capabilities } = server.target;
  const textPart = { type: "input_text", text: server.buildPrompt({ do: "say", text: "ok" }) };
  const filePart = { type: "input_file", filename: "a.txt", file_data: "data:text/plain;base64,b2s=" };
  const content = capabilities.has("files_input") ? [textPart, filePart] : [textPart];
  // With an unknown harness, a server that accepts the body still runs no task.
  const metadata = { harness_id: createUnknownId("chrn_") };
  return sendMistypedCopies({ input: [{ role: "user", content }] }, (fields) =>
    server.sendTaskExpectingRejection({ ...fields, metadata }),
  );
}

async function sendMistypedHarnesses(server: TargetClient): Promise<MistypedRequest[]> {
  const { capabilities } = server.target;
  if (!capabilities.has("harness_management")) return [];
  const skill = { name: "guide", enabled: true, files: [{ path: "SKILL.md", content: buildSkillManifest("guide") }] };
  const mcpServer = { name: "tools", url: UNREACHABLE_MCP_URL, transport: "http", enabled: false, headers: { a: "b" } };
  const settings = [
    { system_prompt: "Be brief.", disabled_tools: ["WebSearch"], max_step: 9, timeout_seconds: 600 },
    { skills: [skill] },
    { mcp_servers: [mcpServer] },
    capabilities.has("plugins") ? { plugins: [{ name: "sample", enabled: true, ...buildPlugin("sample") }] } : {},
    capabilities.has("environments") ? { environment: "" } : {},
  ];
  const requests: MistypedRequest[] = [];
  for (const setting of settings)
    requests.push(...(await sendMistypedCopies(setting, (fields) => tryCreateHarness(server, "mistyped", fields))));
  return requests;
}

async function sendMistypedEnvironments(server: TargetClient): Promise<MistypedRequest[]> {
  if (!server.target.capabilities.has("environments")) return [];
  const settings = {
    description: "A sample.",
    entry: "sh run.sh",
    packages: { pip: ["six"] },
    runtime: { python: "" },
  };
  return sendMistypedCopies(settings, (fields) =>
    server.post(ENVIRONMENTS_PATH, { name: server.createResourceName("mistyped"), ...fields }),
  );
}

const mistypedMembersProbe = defineProbe({
  run: async (server) => [
    ...(await sendMistypedTasks(server)),
    ...(await sendMistypedHarnesses(server)),
    ...(await sendMistypedEnvironments(server)),
  ],
});

export default [
  defineCheck({
    id: "E-700",
    title:
      "A task, harness or environment with a wrongly typed nested field returns no 5xx, and invalid_input names that field in error.param",
    isThorough: true,
    uses: { requests: mistypedMembersProbe },
    verifies: {
      "errors.invalid-input-wrong-type"({ requests }) {
        for (const { exchange } of requests)
          expect(exchange).toHaveStatusMatching("no 5xx status", (status) => status < 500);
      },
      "errors.param-dotted-path"({ requests }) {
        for (const { path, exchange } of requests)
          if (exchange.errorCode === "invalid_input") expectParamNamesField(exchange, path);
      },
    },
  }),
];
